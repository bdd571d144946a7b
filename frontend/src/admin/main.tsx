import { Tabs } from "../classrooms/Tabs";
import { mount } from "../ui/mount";
import { AuditLog } from "./AuditLog";
import { Hosts } from "./Hosts";
import { People } from "./People";
import { Sandboxes } from "./Sandboxes";
import { Usage } from "./Usage";
import "../classrooms/classrooms.css";
import "./admin.css";

mount(({ username = "" }) => (
  <div className="admin">
    <h1>Admin</h1>
    <Tabs
      label="Admin"
      tabs={[
        { id: "people", label: "People", content: <People me={username} /> },
        { id: "usage", label: "Usage", content: <Usage /> },
        { id: "sandboxes", label: "Sandboxes", content: <Sandboxes /> },
        { id: "hosts", label: "Hosts", content: <Hosts /> },
        { id: "audit", label: "Audit log", content: <AuditLog /> },
      ]}
    />
  </div>
));
