import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const binary = createRequire(import.meta.url)('workerd').default;

/** workerd's form of the wrangler.json that is deployed. The Worker can reach no network. */
function configuration(vars) {
  const wrangler = JSON.parse(readFileSync('dist/worker/wrangler.json', 'utf8'));
  const [{ name, class_name }] = wrangler.durable_objects.bindings;
  const hasSql = wrangler.migrations.some((migration) => migration.new_sqlite_classes?.includes(class_name));
  const variables = Object.entries({ ...wrangler.vars, ...vars }).map(([key, n]) => `(name = "${key}", json = "${n}")`);
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      compatibilityDate = "${wrangler.compatibility_date}",
      compatibilityFlags = ${JSON.stringify(wrangler.compatibility_flags)},
      modules = [(name = "worker.js", esModule = embed "${wrangler.main}"), (name = "core.wasm", wasm = embed "core.wasm")],
      durableObjectNamespaces = [(className = "${class_name}", uniqueKey = "sandboxes", enableSql = ${hasSql})],
      durableObjectStorage = (localDisk = "state"),
      bindings = [(name = "${name}", durableObjectNamespace = "${class_name}"), ${variables}])),
    (name = "state", disk = (writable = true)),
    (name = "internet", network = (allow = []))],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`;
}

async function launch(folder: string) {
  const args = ['serve', 'config.capnp', '--directory-path', 'state=state', '--control-fd', '3'];
  const child = spawn(binary, args, { cwd: folder, stdio: ['ignore', 'inherit', 'inherit', 'pipe'] });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  for await (const line of createInterface(child.stdio[3])) {
    const { event, port } = JSON.parse(line);
    if (event === 'listen') return { url: `http://127.0.0.1:${port}`, kill };
  }
  throw new Error('workerd exited before it listened');
}

/** Runs dist/worker on real workerd, with its Durable Objects on disk in `state`. */
export async function startWorkerd(vars = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ratescope-workerd-'));
  const state = join(folder, 'state');
  mkdirSync(state);
  for (const file of ['worker.js', 'core.wasm']) copyFileSync(join('dist/worker', file), join(folder, file));
  writeFileSync(join(folder, 'config.capnp'), configuration(vars));
  let running = await launch(folder);
  return {
    state,
    get url() {
      return running.url;
    },
    async killAndRestart() {
      await running.kill();
      running = await launch(folder);
    },
    async stop() {
      await running.kill();
      rmSync(folder, { recursive: true });
    },
  };
}
