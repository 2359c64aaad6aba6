/** `RuntimeOption`. All VMs share one heap and run no bytecode, so its settings have no effect. */
#ifndef ARK_PANDA_OPTIONS_H
#define ARK_PANDA_OPTIONS_H

#include <cstddef>
#include <cstdint>
#include <string>

namespace common {
enum class LOG_LEVEL : uint8_t { DEBUG = 3, INFO, WARN, ERROR, FATAL, FOLLOW = 100 };
} // namespace common

namespace panda {

using LOG_PRINT = int (*)(int id, int level, const char *tag, const char *format,
                          const char *message);

class RuntimeOption {
public:
    enum class GC_TYPE : uint8_t { EPSILON, GEN_GC, STW };
    using LOG_LEVEL = common::LOG_LEVEL;

    void SetIsWorker() { worker_ = true; }
    bool GetIsWorker() const { return worker_; }
    void SetIsRestrictedWorker(bool restricted) { restricted_ = restricted; }
    bool GetIsRestrictedWorker() const { return restricted_; }
    void SetLargeHeap(bool large) { largeHeap_ = large; }
    bool GetLargeHeap() const { return largeHeap_; }

    void SetAnDir(const std::string &) {}
    void SetArkBundleName(const std::string &) {}
    void SetArkProperties(int) {}
    void SetAsmOpcodeDisableRange(const std::string &) {}
    void SetBundleName(const std::string &) {}
    void SetDebuggerLibraryPath(const std::string &) {}
    void SetEnableAOT(bool) {}
    void SetEnableArkTools(bool) {}
    void SetEnableAsmInterpreter(bool) {}
    void SetEnableBaselineJIT(bool) {}
    void SetEnableBuiltinsLazy(bool) {}
    void SetEnableCpuprofiler(bool) {}
    void SetEnableJIT(bool) {}
    void SetEnableProfile(bool) {}
    void SetGcPoolSize(uint32_t) {}
    void SetGcThreadNum(size_t) {}
    void SetGcType(GC_TYPE) {}
    void SetLogBufPrint(LOG_PRINT) {}
    void SetLogLevel(LOG_LEVEL) {}
    void SetLongPauseTime(size_t) {}
    void SetMemConfigProperty(const std::string &) {}
    void SetProfileDir(const std::string &) {}

private:
    bool worker_ = false, restricted_ = false, largeHeap_ = false;
};

} // namespace panda

#endif
