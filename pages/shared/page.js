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

  // A note is sent whenever the typing pauses, so that it survives a reload.
  let pause;
  document.addEventListener("input", ({ target }) => {
    if (!target.matches('[class*="st-key-note-"] textarea')) return;
    clearTimeout(pause);
    const send = new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, ctrlKey: true, bubbles: true });
    pause = setTimeout(() => target.dispatchEvent(send), 500);
  });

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
