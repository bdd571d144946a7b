import { mount } from "../ui/mount";
import { People } from "./People";

mount(({ username = "" }) => <People me={username} />);
