class WithoutSocialTables:
    """A database router. The schema must not depend on a setting, so `Identity` does their job."""

    def allow_migrate(self, db: str, app_label: str, **hints: object) -> bool | None:
        return False if app_label == "socialaccount" else None
