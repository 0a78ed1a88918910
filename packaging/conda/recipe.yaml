package:
  name: reprise
  version: 0.1.0

source:
  path: ../..

build:
  skip: not linux
  python:
    version_independent: true
  script: python -m pip install . --no-deps --no-build-isolation --verbose

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake
    - ninja
  host:
    - python
    - pip
    - scikit-build-core
    - clangdev 19.*
    - llvmdev 19.*
    - cli11
    - fmt
    - nlohmann_json
    - xxhash
    - zlib
    - zstd
    - ocl-icd
    - opencl-headers
  run:
    - python >=3.10
    - tqdm
    - ocl-icd >=2.3
  # The libraries' code is linked in, and nothing links to Python.
  ignore_run_exports:
    from_package: [clangdev, llvmdev, fmt, xxhash, python]

tests:
  - requirements:
      run: [pyopencl, pocl]
    files:
      source: [examples/]
    script:
      - reprise run -- python examples/tree_sum.py
      - python examples/conjugate_gradients.py 0

about:
  summary: Device-side enqueue and cheap launch loops for any OpenCL driver
  license: MIT
  license_file: LICENSE
