from sandboxes.models.grants import Preview, Secret, Share, ShareLink, Supervision
from sandboxes.models.hosts import Host
from sandboxes.models.ids import new_id
from sandboxes.models.quotas import Quota
from sandboxes.models.records import AuditEntry, Contact, UsageSample
from sandboxes.models.sandbox import (
    AWAKE,
    MAX_NAME_LENGTH,
    Activity,
    Checkpoint,
    Operation,
    Purpose,
    Role,
    Sandbox,
    State,
    TakenOver,
)
from sandboxes.models.templates import Build, Template, TemplateVersion
from sandboxes.models.webhooks import Delivery, Webhook

__all__ = [
    "AWAKE",
    "MAX_NAME_LENGTH",
    "Activity",
    "AuditEntry",
    "Build",
    "Checkpoint",
    "Contact",
    "Delivery",
    "Host",
    "Operation",
    "Preview",
    "Purpose",
    "Quota",
    "Role",
    "Sandbox",
    "Secret",
    "Share",
    "ShareLink",
    "State",
    "Supervision",
    "TakenOver",
    "Template",
    "TemplateVersion",
    "UsageSample",
    "Webhook",
    "new_id",
]
