// What the words of PTX, SASS and CUDA C mean.

const PTX_INSTRUCTIONS = {
  ld: "Loads a value into a register", st: "Stores a register",
  mov: "Copies a value, or packs or unpacks one", cvt: "Converts between number types",
  cvta: "Converts an address between the generic space and a named one",
  add: "Adds", sub: "Subtracts", mul: "Multiplies", div: "Divides", rem: "Takes the remainder",
  addc: "Adds with carry", subc: "Subtracts with borrow", madc: "Multiplies and adds with carry",
  mad: "Multiplies and adds: a * b + c", fma: "Multiplies and adds with one rounding: a * b + c",
  neg: "Negates", abs: "Takes the absolute value", min: "Takes the lesser", max: "Takes the greater",
  copysign: "Gives one value the sign of another", testp: "Tests a number's class",
  sqrt: "Takes the square root", rsqrt: "Takes 1 / the square root", rcp: "Takes the reciprocal",
  sin: "Takes the sine", cos: "Takes the cosine", tanh: "Takes the hyperbolic tangent",
  ex2: "Raises 2 to a power", lg2: "Takes the logarithm to base 2",
  and: "Bitwise and", or: "Bitwise or", xor: "Bitwise exclusive or", not: "Flips every bit",
  lop3: "Any bitwise function of three values", shl: "Shifts left", shr: "Shifts right",
  shf: "Shifts two registers as one", prmt: "Picks four bytes out of two registers",
  bfe: "Extracts a field of bits", bfi: "Inserts a field of bits", brev: "Reverses the bits",
  bfind: "Finds the highest set bit", clz: "Counts leading zeros", popc: "Counts set bits",
  setp: "Compares, and sets a predicate (a true-or-false register)",
  set: "Compares, and gives the answer as a number",
  selp: "Picks one of two values by a predicate, with no branch",
  bra: "Jumps to a label. If a warp's threads disagree, it runs both ways in turn",
  call: "Calls a function", ret: "Returns; in a kernel, ends this thread", exit: "Ends this thread",
  bar: "Waits until all the block's threads are here: __syncthreads()",
  barrier: "Waits until all the block's threads are here: __syncthreads()",
  shfl: "Reads a register of another thread in the same warp",
  vote: "Combines a predicate across the warp", atom: "Updates memory in one indivisible step",
  trap: "Aborts the kernel",
};

const PTX_MODIFIERS = {
  global: "global memory: large, shared by all threads, hundreds of cycles away",
  shared: "shared memory: on the chip, one piece for each block",
  local: "local memory: the thread's own, but as slow as global", const: "constant memory",
  param: "a parameter", nc: "through the read-only cache", to: "from the generic space",
  v2: "two values in one access", v4: "four values in one access",
  rn: "rounded to nearest", rz: "rounded toward zero", rm: "rounded down", rp: "rounded up",
  rni: "to the nearest integer", rzi: "truncated to an integer", rmi: "down to an integer",
  rpi: "up to an integer", approx: "approximate and fast", ftz: "subnormals become zero",
  sat: "clamped", lo: "the product's low half", hi: "the product's high half",
  wide: "the whole, double-width product", cc: "sets the carry", pred: "predicates",
  eq: "equal", ne: "not equal", lt: "less", le: "less or equal", gt: "greater",
  ge: "greater or equal", equ: "equal or NaN", neu: "not equal or NaN", ltu: "less or NaN",
  leu: "less, equal or NaN", gtu: "greater or NaN", geu: "greater, equal or NaN",
  nan: "either is NaN", num: "neither is NaN", uni: "the whole warp goes the same way",
  sync: "waits for the others", bfly: "from the lane whose number differs by an exclusive or",
  down: "from a higher lane", up: "from a lower lane", bf16: "16-bit brain float",
};

const PTX_TYPES = { f: "float", s: "signed integer", u: "unsigned integer", b: "untyped value" };

// The first pattern that a line matches explains it.
const PTX_PHRASES = [
  [/%tid\b/, "%tid is threadIdx: this thread's place in its block."],
  [/%ntid\b/, "%ntid is blockDim: the threads in a block."],
  [/%ctaid\b/, "%ctaid is blockIdx: this block's place in the grid."],
  [/%nctaid\b/, "%nctaid is gridDim: the blocks in the grid."],
  [/^\.version/, "The version of the PTX language. The driver must know it."],
  [/^\.target/, "The oldest architecture that this PTX can be compiled for."],
  [/^\.address_size/, "The width of a pointer, in bits."],
  [/\.entry\b/, "A kernel: a function that the host can launch."],
  [/\.func\b/, "A function that only device code can call."],
  [/^\.param/, "Declares a parameter. All threads get the same value."],
  [/^\.maxntid/, "The most threads that a block may have, from __launch_bounds__."],
  [/^\.reg/, "Declares virtual registers. ptxas fits them into the real ones."],
  [/^\.shared/, "Declares shared memory, one piece for each block."],
  [/^\.local/, "Declares memory for what a thread cannot keep in registers."],
  [/^\.(global|const)/, "Declares a table in device memory."],
  [/:$/, "A label to jump to."],
];

const SASS_INSTRUCTIONS = {
  LDG: "Loads from global memory", STG: "Stores to global memory",
  LDS: "Loads from shared memory", STS: "Stores to shared memory",
  LDL: "Loads from local memory", STL: "Stores to local memory",
  LDC: "Loads from constant memory, where the parameters are",
  ULDC: "Loads a constant into a register that the whole warp shares",
  S2R: "Reads a special register, such as threadIdx (SR_TID) or blockIdx (SR_CTAID)",
  S2UR: "Reads a special register into one that the whole warp shares",
  MOV: "Copies a value", UMOV: "Copies a value that the whole warp shares",
  IMAD: "Integer multiply and add; it also computes addresses, and copies",
  IADD3: "Adds three integers", VIADD: "Adds integers", LEA: "Shifts and adds, for an address",
  LOP3: "Any bitwise function of three values", SHF: "Shifts", PRMT: "Picks bytes",
  ISETP: "Compares integers and sets a predicate", FSETP: "Compares floats and sets a predicate",
  DSETP: "Compares doubles and sets a predicate", SEL: "Picks one of two values",
  FSEL: "Picks one of two floats", FMNMX: "Float minimum or maximum",
  FADD: "Adds floats", FMUL: "Multiplies floats", FFMA: "Float multiply and add, rounded once",
  DADD: "Adds doubles", DMUL: "Multiplies doubles", DFMA: "Double multiply and add, rounded once",
  HADD2: "Adds two pairs of halves", HFMA2: "Multiply and add on pairs of halves",
  MUFU: "The special function unit: a fast reciprocal, root, sine, logarithm or exponential",
  F2F: "Converts between floats", F2I: "Converts float to integer", I2F: "Converts integer to float",
  I2FP: "Converts integer to float", F2FP: "Converts floats and packs them",
  SHFL: "Reads a register of another thread in the warp", BAR: "Waits for the block's threads",
  BRA: "Jumps", BSSY: "Names the place where diverging threads will meet",
  BSYNC: "Waits for diverged threads", CALL: "Calls a function", RET: "Returns",
  EXIT: "Ends this thread",
};

const CUDA_PHRASES = [
  [/__global__/, "__global__ marks a kernel: the host launches it, and every thread runs it."],
  [/__device__/, "__device__ marks what lives on the GPU, for kernels to use."],
  [/__shared__/, "__shared__ memory is on the chip, and a block's threads all see it."],
  [/__syncthreads/, "No thread of the block goes on until all have come here."],
  [/__shfl/, "A shuffle passes a register between the 32 threads of a warp."],
  [/blockIdx|threadIdx/, "blockIdx and threadIdx are all that tells one thread from another."],
];

const meaningIn = (table, word) => (Object.hasOwn(table, word) ? table[word] : "");
const phraseFor = (phrases, text) => phrases.find(([pattern]) => pattern.test(text))?.[1] ?? "";

function explainPtxModifier(word) {
  const type = word.match(/^([fsub])(\d+)$/);
  const meaning = type ? `${type[2]}-bit ${PTX_TYPES[type[1]]}` : meaningIn(PTX_MODIFIERS, word);
  return meaning && `.${word}: ${meaning}`;
}

function explainInstruction(table, text, explainModifier) {
  const [, negated, predicate, word] = text.match(/^[{ ]*(?:@(!?)(\S+)\s+)?([\w.]*)/);
  const [name, ...modifiers] = word.split(".");
  if (!meaningIn(table, name)) return "";
  const details = modifiers.map(explainModifier).filter(Boolean).join("; ");
  const guard = predicate ? ` Only in threads where ${predicate} is ${!negated}.` : "";
  return `${name}: ${table[name]}${details && ` (${details})`}.${guard}`;
}

function explainLine(pane, line) {
  const text = line.trim();
  if (pane === "cuda") return phraseFor(CUDA_PHRASES, text);
  if (pane === "sass") return explainInstruction(SASS_INSTRUCTIONS, text, () => "");
  if (pane !== "ptx") return "";
  const instruction = explainInstruction(PTX_INSTRUCTIONS, text, explainPtxModifier);
  return `${instruction} ${phraseFor(PTX_PHRASES, text)}`.trim();
}
