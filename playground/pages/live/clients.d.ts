// The files in playground/clients, imported as text.
declare module '*-api.js' {
  const source: string;
  export default source;
}
