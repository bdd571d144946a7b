import { SshKeys } from "../ssh/SshKeys";
import { mount } from "../ui/mount";
import { Keys } from "./Keys";

mount(() => (
  <div className="sections">
    <Keys />
    <SshKeys />
  </div>
));
