from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ide.accounts.sessions import SignedInRequest


@require_safe
@login_required
def area(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only an admin can open the admin area.")
    return render(request, "admin.html")
