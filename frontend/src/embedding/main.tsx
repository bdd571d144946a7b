import { mount } from "../ui/mount";
import { Embeds } from "./Embeds";

mount(() => <Embeds />);
