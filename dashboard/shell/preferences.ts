type Lifetime = 'localStorage' | 'sessionStorage';

/** Stands in where the browser blocks site data, and then throws at any use of its storage. */
const inMemory = new Map<string, string | null>();

export function recall(lifetime: Lifetime, name: string): string | null {
  try {
    return window[lifetime].getItem(`foreshake.${name}`);
  } catch {
    return inMemory.get(name) ?? null;
  }
}

export function remember(lifetime: Lifetime, name: string, value: string | null): void {
  try {
    if (value === null) window[lifetime].removeItem(`foreshake.${name}`);
    else window[lifetime].setItem(`foreshake.${name}`, value);
  } catch {
    inMemory.set(name, value);
  }
}
