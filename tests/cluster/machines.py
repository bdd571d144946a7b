"""Two hosts, each in a network namespace, round a third that holds everything else."""

import os
import secrets
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.support import host, s3, services, slim
from tests.support.offline import only_loopback
from tests.support.server import Server, eventually

HUB = "192.0.2.1"
TIMEOUT_S = 20
PLACES = 4
# For a machine that has much else to do.
PATIENCE_S = 240


def ip(*commands, prefix=()):
    script = "".join(f"{command}\n" for command in commands)
    subprocess.run([*prefix, "/sbin/ip", "-batch", "-"], input=script, text=True, check=True)


class Machine(Server):
    """A data folder, and the parts of the server that run on it."""

    def __init__(self, data_dir, env, **settings):
        super().__init__(data_dir, **settings)
        self.env |= env | {"FORKYARD_PORT": str(self.port)}
        self.name = data_dir.name
        self.roles = {}
        self.log_path.touch()

    def serve(self, role):
        with self.log_path.open("a") as log:
            command = ["setpriv", "--pdeathsig=TERM", "--", *self.command, "serve", role]
            self.roles[role] = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

    def end(self, role):
        process = self.roles.pop(role)
        process.terminate()
        return process.wait(PATIENCE_S)

    def wait_until(self, condition):
        def is_true():
            assert all(each.poll() is None for each in self.roles.values()), self.log()
            return condition()

        return eventually(is_true, 900)


class Host(Machine):
    def __init__(self, data_dir, env, number, **settings):
        self.address, self._wire = f"192.0.2.{4 * number + 2}", f"wire{number}"
        super().__init__(data_dir, env, host_name=data_dir.name, **settings)
        scheme = "tls" if number == 1 else "tcp"
        self.env["FORKYARD_GATEWAY_URL"] = self.gateway_url = f"{scheme}://{self.address}:7443"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._holder.stdout.readline()
        inside = ["nsenter", f"--target={self._holder.pid}", "--net"]
        self.command = [*inside, *self.command]
        router = f"192.0.2.{4 * number + 1}"
        ip(
            f"link add {self._wire} type veth peer name eth0 netns {self._holder.pid}",
            f"address add {router}/30 dev {self._wire}",
        )
        self.reconnect()
        ip(
            *("link set lo up", f"address add {self.address}/30 dev eth0", "link set eth0 up"),
            f"route add default via {router}",
            prefix=inside,
        )

    def cut_off(self):
        ip(f"link set {self._wire} down")

    def reconnect(self):
        ip(f"link set {self._wire} up")

    def lose_power(self):
        """Nobody gets to say goodbye. Its sandboxes are left for `close`."""
        self.cut_off()
        while self.roles:
            _, supervisor = self.roles.popitem()
            supervisor.send_signal(signal.SIGSTOP)
            for process in psutil.Process(supervisor.pid).children():
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            supervisor.kill()
            supervisor.wait()

    def close(self):
        self.reconnect()
        try:
            self.forkyard("shut-down")
            assert host.held(self) == []
        finally:
            self._holder.communicate()


class Cluster:
    def __init__(self, folder, postgresql, redis_url, store):
        self.postgresql, self.store = postgresql, store
        self.secret_key = secrets.token_hex(32)
        shared = {
            "database_url": postgresql.database("cluster"),
            "redis_url": redis_url,
            "secret_key": self.secret_key,
            "host_timeout_s": TIMEOUT_S,
            "backup_every_s": 2,
            "max_running": PLACES,
            "warm_sandboxes": 0,
            "max_builds": 1,
            "ssh": "off",
            "cache_dir": slim.cache_dir(),
        }
        self.hosts = [
            Host(folder / name, store.env, number, **shared)
            for number, name in enumerate(("ash", "birch"), 1)
        ]
        self.webs = [Machine(folder / f"web{number}", store.env, **shared) for number in (1, 2)]
        self.web = self.webs[0]
        self.machines = [*self.hosts, *self.webs]

    def start(self):
        for each in self.hosts:
            each.serve("worker")
            each.serve("gateway")
        for each in self.webs:
            each.serve("web")
        self.web.serve("beat")
        for each in self.hosts:
            each.wait_until(lambda each=each: each.log().count("has started") == 2)
        for each in self.webs:
            each.wait_until(each.is_healthy)
        # Backups and moves would wait for this.
        unshared = "SELECT id FROM sandboxes_templateversion WHERE manifest = ''"
        self.web.wait_until(lambda: not self.query(unshared))

    def close(self):
        for machine in self.machines:
            for process in machine.roles.values():
                process.terminate()
        with ExitStack() as steps:
            for machine in self.machines:
                steps.callback(shutil.rmtree, machine.data_dir, ignore_errors=True)
            for machine in self.webs:
                steps.callback(shutil.rmtree, machine.config.run_dir, ignore_errors=True)
            for each in self.hosts:
                steps.callback(each.close)
            for machine in self.machines:
                for process in machine.roles.values():
                    process.wait(PATIENCE_S)

    def query(self, sql, *parameters):
        return host.query(self.web, sql, *parameters)

    def field(self, sandbox, name):
        return self.query(f"SELECT {name} FROM sandboxes_sandbox WHERE id = ?", sandbox["id"])[0]

    def host_of(self, sandbox):
        return {each.name: each for each in self.hosts}[self.field(sandbox, "host_id")]

    def states(self):
        """As `forkyard hosts` shows them."""
        return dict(line.split()[:2] for line in self.web.forkyard("hosts").splitlines()[1:])

    def give_more_memory_to(self, roomy):
        """Both hosts measure this one machine, so the database adds to what one of them reports."""
        with host.transaction(self.web) as execute:
            execute(f"""
                CREATE OR REPLACE FUNCTION measure() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    NEW.free_memory_mb = CASE NEW.name WHEN '{roomy.name}' THEN 9000 ELSE 3000 END;
                    RETURN NEW;
                END $$""")
            execute("""
                CREATE OR REPLACE TRIGGER measure BEFORE UPDATE ON sandboxes_host
                FOR EACH ROW EXECUTE FUNCTION measure()""")
        for each in self.hosts:
            self.query("UPDATE sandboxes_host SET name = name WHERE name = ?", each.name)


@contextmanager
def running(folder):
    """Nothing in it has a route to anywhere else."""
    slim.cache_dir()  # While there is a network to build `base` with.
    with only_loopback(), ExitStack() as stack:
        ip(f"address add {HUB}/32 dev lo")
        with open("/proc/sys/net/ipv4/ip_forward", "w") as of_this_namespace:
            of_this_namespace.write("1")
        cluster = Cluster(
            folder,
            stack.enter_context(services.postgresql(HUB)),
            stack.enter_context(services.redis(HUB)),
            stack.enter_context(s3.running(folder / "s3", HUB)),
        )
        stack.callback(cluster.close)
        cluster.start()
        yield cluster
