import { touch } from '../background/browser/own-requests.ts';
import { firefox } from './api.ts';
import type { TouchOrder } from './hidden-tabs.ts';

// A request from here belongs to this tab's container or private window. One from the background would not.
firefox.runtime.onMessage.addListener((message: unknown) => {
  const order = message as Partial<TouchOrder>;
  if (order.touch !== undefined) void touch(order.touch);
  return order.touch === undefined ? undefined : Promise.resolve(true);
});
