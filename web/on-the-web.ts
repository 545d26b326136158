/** False in the extension's copy of the site, whose addresses no other page or person can load. */
export const isOnTheWeb: boolean = /^https?:$/.test(location.protocol);
