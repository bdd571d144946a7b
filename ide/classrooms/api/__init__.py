"""REST: classrooms."""

from ninja import Router

from ide.classrooms.api import assignments, classrooms, exports, grades, people, work

router = Router(tags=["Classrooms"])
for _module in (classrooms, people, assignments, work, grades, exports):
    router.add_router("", _module.router)
