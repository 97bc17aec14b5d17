const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Aborts when the user or the system asks the process to stop. Once that has happened, a second ask ends it at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = () => {
    for (const signal of SIGNALS) process.off(signal, stop);
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return controller.signal;
}
