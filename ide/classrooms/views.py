"""Page shells, and the pages by which a student with no account joins."""

from typing import Any

from allauth.decorators import rate_limit
from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from forkyard.oidc import passwords_are_on
from ide.accounts import sessions, users
from ide.accounts.forms import JoinForm
from ide.accounts.sessions import SignedInRequest
from ide.accounts.views import get_or_post
from ide.classrooms import access, classes, members
from ide.classrooms.models import NAME_LENGTH, Role
from sandboxes.errors import NotFound, Problem


class CodeForm(forms.Form):
    code = forms.CharField(
        label="Classroom code",
        max_length=64,
        widget=forms.TextInput(
            {"autofocus": True, "autocomplete": "off", "autocapitalize": "characters"}
        ),
    )


class NameForm(forms.Form):
    name = forms.CharField(
        label="Your name",
        max_length=NAME_LENGTH,
        help_text="As your teacher knows you.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "name"}),
    )

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())


class StudentForm(NameForm, JoinForm):
    field_order = ["name", "username"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["email"]
        del self.fields["username"].widget.attrs["autofocus"]
        self.fields["username"].help_text = "Make one up, with no spaces. You sign in with it."


def _shell(request: SignedInRequest, title: str) -> HttpResponse:
    context = {"title": title, "may_teach": classes.may_teach(request.user)}
    return render(request, "classrooms/page.html", context)


@require_safe
@login_required
def classrooms(request: SignedInRequest) -> HttpResponse:
    return _shell(request, "Classrooms")


@require_safe
@login_required
def classroom(request: SignedInRequest, classroom_id: str) -> HttpResponse:
    try:
        me = access.in_classroom(request.user, classroom_id, Role.STUDENT)
    except NotFound:
        raise Http404 from None
    return _shell(request, me.classroom.name)


@require_safe
@login_required
def assignment(request: SignedInRequest, classroom_id: str, assignment_id: str) -> HttpResponse:
    try:
        me, found = access.in_assignment(request.user, assignment_id, Role.STUDENT)
    except NotFound:
        raise Http404 from None
    if me.classroom_id != classroom_id:
        raise Http404
    return _shell(request, found.title)


@get_or_post
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def enter_code(request: HttpRequest) -> HttpResponse:
    form = CodeForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(
                "join_classroom", members.classroom_with(form.cleaned_data["code"]).code
            )
        except NotFound as problem:
            form.add_error("code", problem.detail)
    return render(request, "classrooms/code.html", {"form": form})


@get_or_post
@never_cache
@sensitive_post_parameters()
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def join(request: HttpRequest, code: str) -> HttpResponse:
    """Joining takes a click, or any site could enrol its visitors."""
    user = request.user if isinstance(request.user, User) else None
    form = (NameForm if user else StudentForm)(request.POST or None)
    try:
        found = members.classroom_with(code)
        if user and access.memberships(user).filter(classroom=found).exists():
            return redirect(f"/classrooms/{found.id}")
        members.require_open(found)
        if user is None and not passwords_are_on():
            return redirect_to_login(request.path)
        if form.is_valid():
            data = form.cleaned_data
            joining = user or users.new_user(
                data["username"], admin=False, password=data["password"], email=""
            )
            members.join(joining, code, data["name"], is_new=user is None)
            if user is None:
                sessions.sign_in(request, joining)
            return redirect(f"/classrooms/{found.id}")
    except Problem as problem:
        if problem.code != "username_taken":
            context = {"problem": problem}
            return render(request, "classrooms/join.html", context, status=problem.status)
        form.add_error("username", problem.detail)
    return render(request, "classrooms/join.html", {"form": form, "classroom": found})
