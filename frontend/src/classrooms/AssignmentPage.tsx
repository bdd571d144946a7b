import { lazy } from "react";
import { api, body } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Markdown } from "../markdown/Markdown";
import { Loaded } from "../pages/Loaded";
import {
  type AssignmentProps,
  classroomPath,
  inAssignment,
  inClassroom,
  useClassroomEvents,
} from "./api";
import { PageHeader } from "./PageHeader";
import { type Tab, Tabs } from "./Tabs";

const Live = lazy(async () => ({ default: (await import("./live/Live")).Live }));
const Grading = lazy(async () => ({ default: (await import("./grading/Grading")).Grading }));

interface AssignmentPageProps {
  classroomId: string;
  assignmentId: string;
}

export function AssignmentPage({ classroomId, assignmentId }: AssignmentPageProps) {
  const load = useLoad(async () => {
    const [classroom, assignment] = await Promise.all([
      body(api.GET("/api/v1/classrooms/{classroom_id}", inClassroom(classroomId))),
      body(api.GET("/api/v1/assignments/{assignment_id}", inAssignment(assignmentId))),
    ]);
    return { classroom, assignment };
  });
  useClassroomEvents(classroomId, load.reload);

  return (
    <Loaded load={load} what="the assignment">
      {(data) => <ForStaff {...data} onChanged={load.reload} />}
    </Loaded>
  );
}

function ForStaff(props: AssignmentProps) {
  const { classroom, assignment } = props;
  const tabs: Tab[] = [
    { id: "setup", label: "Setup", content: <Markdown source={assignment.instructions} /> },
    { id: "live", label: "Live", content: <Live {...props} /> },
    { id: "grading", label: "Grading", content: <Grading {...props} /> },
  ];
  return (
    <div className="class-page full-width">
      <PageHeader
        parent={{ name: classroom.name, href: classroomPath(classroom.id) }}
        title={assignment.title}
      />
      <Tabs label="Assignment" tabs={tabs} />
    </div>
  );
}
