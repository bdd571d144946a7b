"""REST: classrooms."""

from ninja import Router

from ide.classrooms.api import assignments, classrooms, exports, grades, isolation, people, work

router = Router(tags=["Classrooms"])
for _module in (classrooms, people, assignments, work, grades, exports, isolation):
    router.add_router("", _module.router)
