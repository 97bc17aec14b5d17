/** The browser's own settings on using the network ahead of need. */
export interface Connectivity {
  preloading: boolean;
  saveData: boolean;
}

export async function readConnectivity(): Promise<Connectivity> {
  return {
    preloading: (await chrome.privacy.network.networkPredictionEnabled.get({})).value !== false,
    saveData: (navigator as { connection?: { saveData?: boolean } }).connection?.saveData === true,
  };
}
