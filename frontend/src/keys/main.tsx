import { mount } from "../ui/mount";
import { Keys } from "./Keys";

mount(() => <Keys />);
