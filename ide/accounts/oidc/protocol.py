"""The authorization code flow, by allauth. Only a server that has a provider can import this."""

import secrets
from functools import cached_property
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from forkyard import oidc_discovery
from forkyard.oidc import Oidc
from forkyard.oidc_discovery import ProviderFault
from ide.accounts.oidc.claims import Person
from sandboxes.errors import Problem


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return oidc_discovery.session()


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    def get_oauth2_adapter(self, request: HttpRequest) -> "Flow":
        flow: Flow = self.flow
        return flow


class Flow(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    """One request's part in a sign-in. What is wrong on the provider's side is a ProviderFault."""

    def __init__(self, request: HttpRequest, settings: Oidc) -> None:
        super().__init__(request, "oidc")
        self.settings = settings
        self.app = SocialApp(
            provider="openid_connect",
            provider_id=self.provider_id,
            name=settings.name,
            client_id=settings.client_id,
            settings={"oauth_pkce_enabled": True, "scope": settings.scopes},
        )
        self.provider = _Provider(request, self.app)
        self.provider.flow = self

    def begin(self, data: dict[str, Any], **parameters: str) -> str:
        """Where to send the browser. `resume` gives `data` back."""
        nonce = secrets.token_urlsafe()
        asked = parameters | {"nonce": nonce}
        response = self.provider.redirect(
            self.request, "login", data=data, auth_params=asked, nonce=nonce
        )
        return str(response["Location"])

    def resume(self) -> dict[str, Any]:
        try:
            state_id = self.request.GET.get("state", "")
            self.state = self.provider.unstash_redirect_state(self.request, state_id)
        except PermissionDenied:
            detail = "It took over ten minutes, was used already, or began in another browser."
            raise Problem("sign_in_expired", detail, 400) from None
        return dict(self.state["data"])

    def person(self) -> Person:
        answer = self.request.GET
        if "error" in answer or "code" not in answer:
            said = answer.get("error_description") or answer.get("error") or "nothing"
            raise Problem("provider_refused", f"The provider said: {said[:300]}", 403)
        try:
            client = self.get_client(self.request, self.app)
            verifier = self.state["pkce_code_verifier"]
            tokens = self.get_access_token_data(self.request, self.app, client, verifier)
            self.app.settings["fetch_userinfo"] = "userinfo_endpoint" in self.openid_config
            token = self.parse_token(tokens)
            login = self.complete_login(self.request, self.app, token, response=tokens)
            id_token = login.account.extra_data["id_token"]
            userinfo = login.account.extra_data.get("userinfo", id_token)
            # OpenID Connect Core 3.1.3.7 and 5.3.2 ask for these, and allauth checks neither.
            if id_token.get("nonce") != self.state["nonce"] or userinfo["sub"] != id_token["sub"]:
                raise ProviderFault("the ID token is for another sign-in or another person")
            return Person.of(self.settings, id_token, userinfo)
        except (OAuth2Error, requests.RequestException) as error:
            raise ProviderFault(f"{error} {error.__cause__ or ''}".strip()) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ProviderFault(f"its answer is malformed: {error!r}") from None

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        return oidc_discovery.discover(self.settings)

    @property
    def basic_auth(self) -> bool:
        return bool(oidc_discovery.basic_password(self.settings, self.openid_config))

    def get_client(self, request: HttpRequest, app: SocialApp) -> Any:
        password = oidc_discovery.basic_password(self.settings, self.openid_config)
        app.secret = password or self.settings.client_secret
        return super().get_client(request, app)

    def get_provider(self) -> _Provider:
        return self.provider

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        """Not from the request, which a proxy may have passed on as plain HTTP."""
        return self.settings.callback_url
