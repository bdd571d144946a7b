import { mount } from "../ui/mount";
import { Reference } from "./Reference";
import "./apidocs.css";

mount(() => <Reference />);
