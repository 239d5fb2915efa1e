import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Follows a package's conditional exports to the file that `import` gets. */
const fileOf = (entry) => (typeof entry === 'object' ? fileOf(entry.node ?? entry.import ?? entry.default ?? entry.require) : entry);

/**
 * Imports a package that is installed in or above the working directory, rather than beside this file.
 * Returns its exports and its `version`, or undefined if it is not there.
 */
export async function importInstalled(name, subpath = '.') {
  const require = createRequire(join(process.cwd(), 'index.js'));
  const root = require.resolve.paths(name)?.map((folder) => join(folder, name)).find((path) => existsSync(join(path, 'package.json')));
  if (!root) return undefined;
  const { version, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const file = exports ? join(root, fileOf(exports[subpath] ?? exports)) : require.resolve(join(root, subpath));
  return { ...(await import(pathToFileURL(file))), version };
}
