// workerd compiles an imported .wasm file itself.
declare module '*.wasm' {
  const module: WebAssembly.Module;
  export default module;
}

// web/core/runtime.ts names this for browsers. workerd has none, and the Worker never calls it.
declare namespace WebAssembly {
  function compile(bytes: ArrayBuffer): Promise<Module>;
}
