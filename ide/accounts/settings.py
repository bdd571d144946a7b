"""Django and allauth settings for signing in. `forkyard.settings` imports all of them."""

from forkyard.oidc import oidc

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in (
        "MinimumLengthValidator",
        "CommonPasswordValidator",
        "NumericPasswordValidator",
        "UserAttributeSimilarityValidator",
    )
]

LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "dashboard"

ACCOUNT_ADAPTER = "ide.accounts.adapter.AccountAdapter"
ACCOUNT_FORMS = {"login": "ide.accounts.forms.SignInForm"}
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False

# The tight limit is per account. Those per address are wide, because a whole school signs in
# from one address in the same minute, typing mistakes included.
ACCOUNT_RATE_LIMITS = {
    "login": "1200/m/ip",
    "login_failed": "300/5m/ip,10/5m/key",
    "signup": "300/m/ip",
    "change_password": "10/m/user",
    "oidc": "2400/m/ip",
}

# Only a server with a provider pays for loading this.
OIDC_APPS = ["allauth.socialaccount"] if oidc() else []
if OIDC_APPS:
    DATABASE_ROUTERS = ["ide.accounts.oidc.tables.WithoutSocialTables"]
    MIGRATION_MODULES = {"socialaccount": None}
    SOCIALACCOUNT_ADAPTER = "ide.accounts.oidc.protocol.SocialAdapter"
    SOCIALACCOUNT_UID_MAX_LENGTH = 255
