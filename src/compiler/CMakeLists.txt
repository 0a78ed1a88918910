find_path(REPRISE_CLANG_INCLUDE_DIR clang/AST/AST.h HINTS /usr/lib/llvm-19/include REQUIRED)
cmake_path(GET REPRISE_CLANG_INCLUDE_DIR PARENT_PATH clang_root)
find_package(ZLIB REQUIRED)
# A wheel cannot count on a shared one.
find_library(REPRISE_ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

# The static archives, by name: Clang's own CMake targets would bring in the shared libLLVM.
set(clang_archives
  clangFrontend clangDriver clangParse clangSerialization clangSema clangAPINotes clangEdit clangAnalysis
  clangASTMatchers clangAST clangLex clangBasic clangSupport
  LLVMWindowsDriver LLVMOption LLVMFrontendOpenMP LLVMFrontendOffloading LLVMScalarOpts LLVMAggressiveInstCombine
  LLVMInstCombine LLVMTransformUtils LLVMAnalysis LLVMProfileData LLVMSymbolize LLVMDebugInfoPDB LLVMDebugInfoMSF
  LLVMDebugInfoBTF LLVMDebugInfoDWARF LLVMObject LLVMTextAPI LLVMMCParser LLVMMC LLVMDebugInfoCodeView LLVMIRReader
  LLVMAsmParser LLVMBitReader LLVMCore LLVMRemarks LLVMBitstreamReader LLVMBinaryFormat LLVMTargetParser LLVMSupport
  LLVMDemangle)
list(TRANSFORM clang_archives REPLACE ".+" "${clang_root}/lib/lib\\0.a")

reprise_library(reprise_compiler reprise_module)
target_include_directories(reprise_compiler SYSTEM PRIVATE ${REPRISE_CLANG_INCLUDE_DIR})
# The time goes into Clang, not into this code. GCC also sees null pointers in Clang's headers where there are none.
target_compile_options(reprise_compiler PRIVATE -O1 -Wno-nonnull)
target_link_libraries(reprise_compiler PRIVATE ${clang_archives} ZLIB::ZLIB ${REPRISE_ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(reprise_compiler INTERFACE LINKER:--gc-sections)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS *.cl)
reprise_embed(reprise_compiler ${embedded} ${clang_root}/lib/clang/19/include/opencl-c-base.h
  ${clang_root}/lib/clang/19/include/opencl-c.h)
