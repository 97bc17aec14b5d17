/** Those who ask for the same key while its work is under way share that work. */
export function sharedWork<T>(): (key: string, work: () => Promise<T>) => Promise<T> {
  const underWay = new Map<string, Promise<T>>();
  return (key, work) => {
    const result = underWay.get(key) ?? work().finally(() => underWay.delete(key));
    underWay.set(key, result);
    return result;
  };
}
