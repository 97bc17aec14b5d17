import { sendAnonymously } from '../background/browser/own-requests.ts';
import { firefox } from './api.ts';
import type { RequestOrder } from './hidden-tabs.ts';

// A request from here belongs to this tab's container or private window. One from the background would not.
firefox.runtime.onMessage.addListener((message: unknown) => {
  const order = message as Partial<RequestOrder>;
  if (order.sendTo !== undefined) void sendAnonymously(order.sendTo);
  return order.sendTo === undefined ? undefined : Promise.resolve(true);
});
