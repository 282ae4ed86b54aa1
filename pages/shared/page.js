// What Streamlit has no option for. It runs once per page load.
if (!window.persgpIsWatching) {
  window.persgpIsWatching = true;

  // A restarted server does not know this page's widgets, and would drop the next edit. A reload loses nothing.
  let wasLost = false;
  new MutationObserver(() => {
    const state = document.querySelector("[data-test-connection-state]").dataset.testConnectionState;
    if (state !== "CONNECTED") wasLost = true;
    else if (wasLost) location.reload();
  }).observe(document.body, { subtree: true, attributeFilter: ["data-test-connection-state"] });

  // A title or a note is sent whenever the typing pauses, and on leaving.
  let pause;
  const send = (field) => {
    if (!field.matches('[class*="st-key-finding-"] :is(input, textarea)')) return;
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, ctrlKey: true, bubbles: true }));
  };
  document.addEventListener("input", ({ target }) => {
    clearTimeout(pause);
    pause = setTimeout(send, 500, target);
  });
  window.addEventListener("beforeunload", () => send(document.activeElement));

  // A file is made from what the server has, so a click waits until the server echoes the text on the screen.
  const letters = (text) => text.replace(/[^\p{L}\p{N}\p{P}]/gu, "");
  const isUnsent = (finding) => {
    const typed = [...finding.querySelectorAll("input, textarea")].map((field) => field.value).join("");
    const echo = finding.querySelector("p.received");
    return echo !== null && letters(typed) !== letters(echo.textContent);
  };
  const unsent = () => [...document.querySelectorAll('[class*="st-key-finding-"]')].filter(isUnsent);
  let waiting;
  document.addEventListener("click", (event) => {
    const holder = event.target.closest('.st-key-exports [class*="st-key-"]');
    if (!holder || !unsent().length) return;
    event.stopPropagation();
    const key = [...holder.classList].find((name) => name.startsWith("st-key-"));
    clearInterval(waiting);
    waiting = setInterval(() => {
      if (unsent().length) return;
      clearInterval(waiting);
      document.querySelector(`.${key} button`)?.click();
    }, 50);
  }, true);

  // A busy server drops what is sent on leaving, so the tab carries that text across a reload and types it again.
  window.addEventListener("pagehide", () => {
    const fields = unsent().flatMap((finding) => [...finding.querySelectorAll("input, textarea")]);
    sessionStorage.setItem("unsent", JSON.stringify(fields.map((field) => [field.getAttribute("aria-label"), field.value])));
  });
  const isReload = performance.getEntriesByType("navigation")[0].type === "reload";
  const carried = new Map(isReload ? JSON.parse(sessionStorage.getItem("unsent")) : []);
  sessionStorage.removeItem("unsent");
  const reloadedPath = location.pathname;
  const retyping = setInterval(() => {
    if (!carried.size || location.pathname !== reloadedPath) return clearInterval(retyping);
    for (const [label, text] of carried) {
      const field = document.querySelector(`[class*="st-key-finding-"] [aria-label="${label}"]`);
      if (!field) continue;
      carried.delete(label);
      // React ignores a plain assignment.
      Object.getOwnPropertyDescriptor(field.constructor.prototype, "value").set.call(field, text);
      field.dispatchEvent(new Event("input", { bubbles: true }));
      setTimeout(send, 100, field);
    }
  }, 200);

  // A download that fails starts no run, so its reason would wait for the next click.
  const failures = new WeakSet();
  new MutationObserver(() => {
    for (const failure of document.querySelectorAll('[data-testid="stDownloadButtonError"]')) {
      if (!failures.has(failure)) document.querySelector(".st-key-refresh button").click();
      failures.add(failure);
    }
  }).observe(document.body, { subtree: true, childList: true });

  // After the first click of a double-click, the next item's button may have moved under the pointer.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest('[class*="st-key-remove-"]')) event.stopPropagation();
  }, true);

  // A chart that a click replaces cannot take its tooltip away.
  document.addEventListener("click", () => document.getElementById("vg-tooltip-element")?.classList.remove("visible"));

  // The keys of a presenter's remote control turn pages. The slider keeps the arrows only if Tab led to it.
  const forward = ".st-key-next button", back = ".st-key-previous button";
  const targets = {
    ArrowRight: forward, PageDown: forward, " ": forward, ArrowLeft: back, PageUp: back,
    Home: ".st-key-first button", Escape: ".st-key-slide-controls a",
  };
  document.addEventListener("pointerup", () => {
    if (document.querySelector(".st-key-slide")) setTimeout(() => document.activeElement.blur());
  }, true);
  document.addEventListener("keydown", (event) => {
    if (!targets[event.key] || !document.querySelector(".st-key-slide")) return;
    if (event.key.startsWith("Arrow") && event.target.closest('[data-testid="stSlider"]')) return;
    event.preventDefault();
    event.stopPropagation();
    document.querySelector(targets[event.key]).click();
  }, true);
}
