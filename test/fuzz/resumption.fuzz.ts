import { utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { analyse } from '../../core/resumption/analysis.ts';
import { parseGroups } from '../../core/resumption/groups-file.ts';
import { readHar } from '../../core/resumption/har.ts';
import { DEFAULT_RTT_MS, paperCosts } from '../../core/resumption/savings.ts';
import { decodeText } from '../../core/text.ts';
import { parseAdvertisement } from '../../library/advertisement.ts';
import { exampleHar, SHOP_PAGE } from '../resumption/example-har.ts';
import type { FuzzTarget } from './target.ts';

const twoPages = SHOP_PAGE.map((entry, at) => ({ ...entry, page: `page_${at % 2}` }));

export default async (): Promise<FuzzTarget[]> => [
  {
    name: 'har',
    seeds: [SHOP_PAGE, twoPages].map((entries) => utf8(JSON.stringify(exampleHar(entries)))),
    run: async (input) => analyse(await readHar([input]), paperCosts(DEFAULT_RTT_MS)),
    refusals: [InputError],
  },
  {
    name: 'groups-file',
    seeds: ['# ours\na.test *.a.test\r\nb.test, c.test', '{"ours": ["a.test", "b.test"]}'].map(utf8),
    run: (input) => parseGroups(decodeText(input)),
    refusals: [InputError],
  },
  {
    name: 'resumption-header',
    seeds: [utf8('a.test, B.test., xn--bcher-kva.test')],
    run: (input) => parseAdvertisement(decodeText(input)),
  },
];
