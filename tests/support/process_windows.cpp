#include <windows.h>

#include <bit>
#include <system_error>

#include "support/environment.h"
#include "support/process.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// As CommandLineToArgvW() reads it: backslashes count double only before a quote.
std::wstring quotedArgument(const std::wstring& word) {
  std::wstring text = L"\"";
  size_t backslashes = 0;
  for (const wchar_t character : word) {
    if (character == '"') text.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    text += character;
  }
  return text.append(backslashes, '\\') + L"\" ";
}

template <class Function>
Function systemFunction(const wchar_t* library, const char* name) {
  return std::bit_cast<Function>(GetProcAddress(GetModuleHandleW(library), name));
}

// As a console does it: by a new thread in the process. Through the console it would reach the tests too.
void sendConsoleEvent(HANDLE process, std::uintptr_t event) {
  const auto routine = systemFunction<LPTHREAD_START_ROUTINE>(L"kernelbase.dll", "CtrlRoutine");
  CloseHandle(CreateRemoteThread(process, nullptr, 0, routine, std::bit_cast<void*>(event), 0, nullptr));
}

}  // namespace

fs::path Process::ownExecutable() {
  std::wstring name(1 << 15, 0);
  name.resize(GetModuleFileNameW(nullptr, name.data(), name.size()));
  return name;
}

Process::Process(const fs::path& executable, const fs::path& folder, std::vector<std::string> arguments,
                 const Environment& additions, const fs::path& outputFile) {
  std::wstring command = quotedArgument(executable);
  for (const std::string& argument : arguments) command += quotedArgument(fs::path(argument));
  std::vector<std::unique_ptr<EnvironmentVariable>> variables;
  for (const auto& [name, value] : additions)
    variables.push_back(std::make_unique<EnvironmentVariable>(name, value));

  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  STARTUPINFOW startup = {};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError = CreateFileW(outputFile.c_str(), FILE_APPEND_DATA | SYNCHRONIZE,
                                                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                                       &inherited, CREATE_ALWAYS, 0, nullptr);
  PROCESS_INFORMATION child = {};
  const bool started = CreateProcessW(executable.c_str(), command.data(), nullptr, nullptr, TRUE, 0, nullptr,
                                      folder.c_str(), &startup, &child);
  const int error = GetLastError();
  CloseHandle(startup.hStdOutput);
  if (!started) throw std::system_error(error, std::system_category(), "cannot start " + executable.string());
  CloseHandle(child.hThread);
  id_ = std::bit_cast<std::intptr_t>(child.hProcess);
}

std::optional<int> Process::exitCode() const {
  const auto process = std::bit_cast<HANDLE>(id_);
  if (WaitForSingleObject(process, 0) != WAIT_OBJECT_0) return std::nullopt;
  DWORD code = 0;
  GetExitCodeProcess(process, &code);
  CloseHandle(process);
  return code;
}

void Process::send(Event event) const {
  const auto process = std::bit_cast<HANDLE>(id_);
  using Call = LONG(WINAPI*)(HANDLE);
  if (event == Event::stop) sendConsoleEvent(process, CTRL_C_EVENT);
  if (event == Event::hangUp) sendConsoleEvent(process, CTRL_CLOSE_EVENT);
  if (event == Event::kill) TerminateProcess(process, 137);
  if (event == Event::suspend) systemFunction<Call>(L"ntdll.dll", "NtSuspendProcess")(process);
  if (event == Event::resume) systemFunction<Call>(L"ntdll.dll", "NtResumeProcess")(process);
}

void EnvironmentVariable::set(const std::optional<fs::path>& value) const {
  _wputenv_s(fs::path(name_).c_str(), value ? value->c_str() : L"");
}

}  // namespace gpuowl
