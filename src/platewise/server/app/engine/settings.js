// What Python generates for the engine. Each module here is a port of its namesake in the Python package, which has
// the reasons for its rules; tests/web/test_parity.py holds the two together.

export async function download(path) {
  const answer = await fetch(new URL(`../${path}`, import.meta.url));
  if (!answer.ok) throw new Error(`${path} could not be loaded (${answer.status})`);
  return answer;
}

export const settings = await (await download("generated/engine.json")).json();

/** The constants of a Python module, without leading underscores. Asking for one that it lacks is an error. */
export function constantsOf(module) {
  return new Proxy(settings.constants[module], {
    get(constants, name) {
      if (!(name in constants)) throw new Error(`platewise.${module} has no constant ${name}`);
      return constants[name];
    },
  });
}
