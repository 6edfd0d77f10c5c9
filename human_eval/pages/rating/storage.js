// The browser's storage. Where it is blocked, values last until the page is left.

function store(name) {
  const fallback = new Map();
  const attempt = (action) => {
    try {
      return action(globalThis[name]);
    } catch {
      return null;
    }
  };
  return {
    get: (key) => fallback.get(key) ?? attempt((storage) => storage.getItem(key)),
    entries: () => attempt((storage) => Object.entries(storage)) ?? [],
    set(key, value) {
      fallback.set(key, value);
      attempt((storage) => storage.setItem(key, value));
    },
    remove(key) {
      fallback.delete(key);
      attempt((storage) => storage.removeItem(key));
    },
  };
}

export const browserStore = store("localStorage");
export const tabStore = store("sessionStorage");
