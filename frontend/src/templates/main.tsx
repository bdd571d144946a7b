import { mount } from "../ui/mount";
import { Templates } from "./Templates";

mount(() => <Templates />);
