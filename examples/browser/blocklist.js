// The sites that are never read. An entry is a host, which covers its subdomains, and optionally the start of a path.

export const SEED = `1password.com 1password.ca 1password.eu bitwarden.com bitwarden.eu dashlane.com keepersecurity.com
  lastpass.com nordpass.com pass.proton.me passwords.google.com account.apple.com appleid.apple.com idmsa.apple.com
  account.proton.me accounts.google.com auth0.com github.com/login github.com/sessions login.gov login.live.com
  login.microsoftonline.com login.yahoo.com okta.com signin.aws.amazon.com`.split(/\s+/);

/** @returns {Promise<string[]>} */
export async function loadBlocklist() {
  const { blocklist } = await chrome.storage.local.get({ blocklist: SEED });
  return /** @type {string[]} */ (blocklist);
}

/** A final dot names the same host. @param {URL} url */
const hostOf = (url) => url.hostname.replace(/\.$/, "");

/** What the user typed or pasted as an entry, or null if it names no host. @param {string} line */
export function parseEntry(line) {
  const url = URL.parse(`https://${line.replace(/^(https?:\/\/)?(\*?\.)?/i, "")}`);
  if (!url || /[\s*]/.test(line.replace("*.", "")) || !/^[\w.:[\]-]+$/.test(url.hostname)) return null;
  return hostOf(url) + url.pathname.replace(/\/$/, "");
}

/** @type {(address: string, blocklist: string[]) => boolean} */
export function isBlocked(address, blocklist) {
  const url = URL.parse(address);
  if (!url) return false;
  return blocklist.some((entry) => {
    const { hostname, pathname } = new URL(`https://${entry}`);
    return `.${hostOf(url)}`.endsWith(`.${hostname}`) && url.pathname.toLowerCase().startsWith(pathname.toLowerCase());
  });
}
