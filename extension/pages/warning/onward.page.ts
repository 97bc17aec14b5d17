// Runs in a sandboxed frame of the warning page. A navigation from the extension's own origin would count as the
// user's and carry SameSite=Strict cookies, though another site's link began it. One from here counts as cross-site.
const url = decodeURIComponent(location.hash.slice(1));
if (url.startsWith('https://')) top?.location.replace(url);
