import { mount } from "../ui/mount";
import { Secrets } from "./Secrets";

mount(() => <Secrets />);
