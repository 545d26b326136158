// npm runs this for `npm pack`, for an install from git, and after installing in the checkout.
import { spawnSync } from 'node:child_process';

const { npm_command: command, npm_config_ignore_scripts: ignoreScripts } = process.env;

// npm 10 runs prepare when packing even if told to ignore scripts.
if (command !== 'ci' && ignoreScripts !== 'true') {
  // Standard output is left to npm, whose `pack` prints the tarball's name there.
  const { error, status } = spawnSync('go', ['run', './cmd/sitebuilder', 'npm'], { stdio: ['ignore', 2, 2] });
  if (error) console.error('ratescope: building from source needs Go 1.26 or later (https://go.dev/dl/).');
  process.exitCode = status ?? 1;
}
