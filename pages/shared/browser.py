"""Tells browsers apart by a random cookie, so that each sees only its own studies, and keeps them local."""

import re
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "persgp_browser"
_CONDITIONS = (b"if-none-match", b"if-modified-since")
_LIFETIME = 400 * 24 * 3600  # the longest that browsers allow; renewed at each visit
# The browser itself then refuses any request that would leave this server.
_LOCAL_ONLY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


def is_token(text: object) -> bool:
    """Tokens name folders, so nothing else may pass."""
    return isinstance(text, str) and re.fullmatch(r"[0-9a-f]{8,32}", text) is not None


def browser_token() -> str:
    token = st.context.cookies.get(_COOKIE)
    return str(token if is_token(token) else st.session_state.setdefault(_COOKIE, secrets.token_hex(16)))


class BrowserCookie:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "text/html" in HTTPConnection(scope).headers.get("accept", ""):
            # "Not modified" would carry neither the cookie nor the policy.
            scope = {**scope, "headers": [own for own in scope["headers"] if own[0] not in _CONDITIONS]}

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers["content-security-policy"] = _LOCAL_ONLY
                    known = HTTPConnection(scope).cookies.get(_COOKIE)
                    token = known if is_token(known) else secrets.token_hex(16)
                    headers.append(
                        "set-cookie", f"{_COOKIE}={token}; Max-Age={_LIFETIME}; Path=/; HttpOnly; SameSite=Lax"
                    )
            await send(message)

        await self._app(scope, receive, send_with_cookie)
