// Run by test_javascript.py, with the variables of `forkyard e2b-env`.
import assert from "node:assert/strict";
import { CommandExitError, FileNotFoundError, Sandbox, TimeoutError } from "e2b";

assert.match(process.env.E2B_API_URL, /^http:\/\/localhost:/);

const metadata = { from: "js & 100%" };
const sandbox = await Sandbox.create({ metadata, envs: { WHO: "js" } });
const listed = await Sandbox.list({ query: { metadata } }).nextItems();
assert.deepEqual(
  listed.map((info) => info.sandboxId),
  [sandbox.sandboxId],
);

assert.equal((await sandbox.commands.run("echo $WHO €")).stdout, "js €\n");
await assert.rejects(sandbox.commands.run("exit 3"), CommandExitError);
await assert.rejects(sandbox.commands.run("sleep 100", { timeoutMs: 300 }), TimeoutError);
const cat = await sandbox.commands.run("cat", { background: true, stdin: true });
await sandbox.commands.sendStdin(cat.pid, "typed");
await sandbox.commands.closeStdin(cat.pid);
assert.equal((await cat.wait()).stdout, "typed");

let shown = "";
const onData = (data) => {
  shown += Buffer.from(data);
};
const terminal = await sandbox.pty.create({ cols: 113, rows: 31, onData });
await sandbox.pty.sendInput(terminal.pid, Buffer.from("stty size; exit\n"));
await terminal.wait();
assert.match(shown, /31 113/);

await sandbox.files.makeDir("app");
const heard = Promise.withResolvers();
const watch = await sandbox.files.watchDir("app", heard.resolve);
await sandbox.files.write([
  { path: 'app/"ü".txt', data: "text" },
  { path: "app/deep/bytes", data: new Uint8Array([0, 255]).buffer },
]);
assert.equal((await heard.promise).name, '"ü".txt');
await watch.stop();
await sandbox.files.write("app/streamed", new Blob(["stream"]).stream());
assert.deepEqual(
  (await sandbox.files.list("app", { depth: 2 })).map((entry) => entry.name),
  ['"ü".txt', "deep", "bytes", "streamed"],
);
assert.deepEqual([...(await sandbox.files.read("app/deep/bytes", { format: "bytes" }))], [0, 255]);
await assert.rejects(sandbox.files.read("missing"), FileNotFoundError);
assert.equal(await (await fetch(await sandbox.downloadUrl("app/streamed"))).text(), "stream");

const [fork] = await sandbox.fork();
assert.equal(await fork.files.read("app/streamed"), "stream");
await fork.kill();

await sandbox.pause();
assert.equal(await sandbox.isRunning(), false);
assert.equal((await (await Sandbox.connect(sandbox.sandboxId)).getInfo()).state, "running");
await sandbox.kill();
assert.equal(await sandbox.isRunning(), false);
console.log("done");
