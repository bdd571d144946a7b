"""Listed one by one: most of allauth's own routes need a mail server."""

from django.urls import path

from forkyard.oidc import CALLBACK_PATH
from ide.accounts import views
from ide.accounts.oidc import views as oidc

urlpatterns = [
    path("login", views.SignInView.as_view(), name="account_login"),
    path("login/<str:token>", views.sign_in_link, name="sign_in_link"),
    path("oidc/login", oidc.begin, name="oidc_login"),
    path("oidc/connect", oidc.connect, name="oidc_connect"),
    path(CALLBACK_PATH, oidc.callback),
    path("logout", views.sign_out, name="account_logout"),
    path("signup", views.sign_up, name="account_signup"),
    path("join/<str:token>", views.invitation, name="invitation"),
    path("password", views.password, name="password"),
    path("keys", views.keys, name="keys"),
    path("secrets", views.secrets, name="secrets"),
]
