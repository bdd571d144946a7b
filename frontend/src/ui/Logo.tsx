import logo from "../design/logo.svg";

export function Logo({ size = 20 }: { size?: number }) {
  return <img src={logo} alt="Forkyard" width={size} height={size} />;
}
