import { mount } from "../ui/mount";
import { Dashboard } from "./Dashboard";
import "./dashboard.css";

mount(() => <Dashboard />);
