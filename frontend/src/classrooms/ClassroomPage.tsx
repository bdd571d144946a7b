import { SquareTerminal } from "lucide-react";
import { allItems, api, body } from "../api/client";
import { useLoad } from "../api/useLoad";
import { ActionButton } from "./ActionButton";
import { Assignments } from "./Assignments";
import { type Assignment, inClassroom, useClassroomEvents } from "./api";
import { goTo } from "./forms";
import { JoinCode } from "./JoinCode";
import { LoadedPage } from "./LoadedPage";
import { PageHeader } from "./PageHeader";
import { Presentation } from "./Presentation";
import { People } from "./people/People";
import { Settings } from "./Settings";
import type { StaffProps } from "./staff";
import { StudentAssignments } from "./student/StudentAssignments";
import { type Tab, Tabs } from "./Tabs";

export function ClassroomPage({ id, mayTeach }: { id: string; mayTeach: boolean }) {
  const load = useLoad(async () => {
    const { params } = inClassroom(id);
    const [classroom, assignments] = await Promise.all([
      body(api.GET("/api/v1/classrooms/{classroom_id}", { params })),
      allItems((query) =>
        api.GET("/api/v1/classrooms/{classroom_id}/assignments", { params: { ...params, query } }),
      ),
    ]);
    return { classroom, assignments };
  });
  useClassroomEvents(id, load.reload);

  async function practise() {
    const params = { ...inClassroom(id).params, query: { wait: false } };
    const work = await body(api.POST("/api/v1/classrooms/{classroom_id}/practice", { params }));
    await goTo(`/s/${work.sandbox?.id}`);
  }

  function tabsOf(staff: StaffProps, assignments: Assignment[]) {
    const overview = (
      <div className="class-page">
        <JoinCode {...staff} />
        <Assignments {...staff} assignments={assignments} />
      </div>
    );
    const tabs: Tab[] = [
      { id: "assignments", label: "Assignments", content: overview },
      { id: "people", label: "People", content: <People {...staff} /> },
    ];
    if (staff.isTeacher)
      tabs.push({
        id: "settings",
        label: "Settings",
        content: <Settings {...staff} mayCopy={mayTeach} />,
      });
    return tabs;
  }

  return (
    <LoadedPage load={load} what="classroom">
      {({ classroom, assignments }) => {
        const { settings, role } = classroom;
        const staff = settings && {
          classroom,
          settings,
          isTeacher: role === "teacher",
          onChanged: load.reload,
        };
        return (
          <div className="class-page">
            <PageHeader
              parent={{ name: "Classrooms", href: "/classrooms" }}
              title={classroom.name}
              actions={
                <ActionButton
                  icon={SquareTerminal}
                  failure="Could not open your practice sandbox"
                  run={practise}
                >
                  Practice sandbox
                </ActionButton>
              }
            />
            <Presentation classroom={classroom} onChanged={load.reload} />
            {staff ? (
              <Tabs label="Classroom" tabs={tabsOf(staff, assignments)} />
            ) : (
              <StudentAssignments
                classroom={classroom}
                assignments={assignments}
                onChanged={load.reload}
              />
            )}
          </div>
        );
      }}
    </LoadedPage>
  );
}
