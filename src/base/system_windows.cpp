// The system calls on Windows.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// This needs windows.h first.
#include <shellapi.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <random>
#include <thread>
#include <utility>

#include "base/native.h"

namespace gpuowl {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace {

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

// Null for a failure, which the system shows in two ways.
OwnedHandle owned(HANDLE handle) { return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, CloseHandle}; }

HANDLE raw(native::Handle handle) { return std::bit_cast<HANDLE>(handle); }

// As a POSIX error where there is one: the system's own messages are in the user's code page, not UTF-8.
[[noreturn]] void fail(DWORD error) {
  if (error == ERROR_SHARING_VIOLATION)
    throw std::system_error(make_error_code(std::errc::device_or_resource_busy));
  const auto condition = std::system_category().default_error_condition(static_cast<int>(error));
  throw std::system_error(condition.value(), condition.category());
}

void require(BOOL succeeded) {
  if (!succeeded) fail(GetLastError());
}

// Virus scanners and editors hold files for a moment, and a removed file keeps its name until it is closed.
bool mayPass(DWORD error) {
  return error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED || error == ERROR_DELETE_PENDING;
}

// The last error, or 0.
template <class Call>
DWORD patiently(std::chrono::milliseconds patience, Call call) {
  for (auto pause = 1ms, waited = 0ms; !call(); waited += pause, pause = std::min(2 * pause, 50ms)) {
    const DWORD error = GetLastError();
    if (!mayPass(error) || waited >= patience) return error;
    sleepFor(pause);
  }
  return 0;
}

constexpr DWORD shareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// A file or a folder.
OwnedHandle openExisting(const fs::path& path, DWORD access, DWORD flags = 0) {
  return owned(CreateFileW(path.c_str(), access, shareAll, nullptr, OPEN_EXISTING,
                           FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

bool hasAttribute(const fs::path& path, DWORD attribute) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute) != 0;
}

bool isSameFile(HANDLE first, HANDLE second) {
  BY_HANDLE_FILE_INFORMATION one = {};
  BY_HANDLE_FILE_INFORMATION other = {};
  return GetFileInformationByHandle(first, &one) && GetFileInformationByHandle(second, &other) &&
         one.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
         one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow;
}

DWORD partOf(size_t bytes) { return static_cast<DWORD>(std::min<size_t>(bytes, 1 << 24)); }

// NTFS can, since Windows 10 of 2016, if all who have `to` open allow its removal.
bool renameOverOpenFile(const fs::path& from, const fs::path& to) {
  constexpr auto renameWithFlags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);  // FileRenameInfoEx
  constexpr BOOLEAN replaceAsPosixDoes = 3;
  const std::wstring name = fs::absolute(to).native();
  std::vector<u8> buffer(sizeof(FILE_RENAME_INFO) + sizeof(wchar_t) * name.size());
  auto* const request = reinterpret_cast<FILE_RENAME_INFO*>(buffer.data());
  request->ReplaceIfExists = replaceAsPosixDoes;  // the low byte of the flags
  request->FileNameLength = partOf(sizeof(wchar_t) * name.size());
  std::ranges::copy(name, reinterpret_cast<wchar_t*>(buffer.data() + offsetof(FILE_RENAME_INFO, FileName)));
  const OwnedHandle file = openExisting(from, DELETE, FILE_FLAG_OPEN_REPARSE_POINT);
  return file && SetFileInformationByHandle(file.get(), renameWithFlags, request, partOf(buffer.size()));
}

bool move(const fs::path& from, const fs::path& to, DWORD flags) {
  return MoveFileExW(from.c_str(), to.c_str(), flags | MOVEFILE_WRITE_THROUGH) != 0;
}

// Except on NTFS, a removed file keeps its name until all have closed it, and would be found again. So one
// that is open first takes a name that means nothing.
bool removeFile(const fs::path& path) {
  const bool isOpen = !owned(CreateFileW(path.c_str(), DELETE, 0, nullptr, OPEN_EXISTING,
                                         FILE_FLAG_OPEN_REPARSE_POINT, nullptr)) &&
                      GetLastError() == ERROR_SHARING_VIOLATION;
  if (!isOpen) return DeleteFileW(path.c_str()) != 0;
  const fs::path aside = path.parent_path() / (std::to_string(std::random_device()()) + ".removed");
  return MoveFileW(path.c_str(), aside.c_str()) && DeleteFileW(aside.c_str());
}

bool isConsole(HANDLE stream) {
  DWORD mode = 0;
  return GetConsoleMode(stream, &mode) != 0;
}

// Bytes that are not UTF-8 become U+FFFD.
std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), 0);
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrowed(std::wstring_view wide) {
  std::string text(3 * wide.size(), 0);
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                                  static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

std::string timestampBy(void(WINAPI* read)(SYSTEMTIME*)) {
  SYSTEMTIME now = {};
  read(&now);
  std::array<char, 40> text = {};
  std::snprintf(text.data(), text.size(), "%04u-%02u-%02u %02u:%02u:%02u", now.wYear, now.wMonth, now.wDay,
                now.wHour, now.wMinute, now.wSecond);
  return text.data();
}

std::stop_source* stopSource = nullptr;

// The process is ended as soon as it answers that its console or session closes, so it never answers.
void stopAndAwaitExit() {
  stopSource->request_stop();
  Sleep(INFINITE);
}

BOOL WINAPI onConsoleEvent(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) stopAndAwaitExit();
  stopSource->request_stop();
  return TRUE;
}

LRESULT CALLBACK onWindowMessage(HWND window, UINT message, WPARAM first, LPARAM second) {
  if (message == WM_CLOSE || (message == WM_ENDSESSION && first != 0)) stopAndAwaitExit();
  return DefWindowProcW(window, message, first, second);
}

// A process that has loaded user32.dll, as every driver does, hears of a shutdown only through a window.
void watchSession() {
  WNDCLASSW kind = {};
  kind.lpfnWndProc = onWindowMessage;
  kind.lpszClassName = L"gpuowl";
  RegisterClassW(&kind);
  if (!CreateWindowW(kind.lpszClassName, L"gpuowl", 0, 0, 0, 0, 0, nullptr, nullptr, nullptr, nullptr))
    return;
  for (MSG message = {}; GetMessageW(&message, nullptr, 0, 0) > 0;) DispatchMessageW(&message);
}

}  // namespace

native::Handle native::open(const fs::path& path, File::Opening opening) {
  using enum File::Opening;
  if (hasAttribute(path, FILE_ATTRIBUTE_DIRECTORY)) {
    throw std::system_error(
        make_error_code(opening == exclusive ? std::errc::file_exists : std::errc::is_a_directory));
  }
  DWORD access = GENERIC_WRITE | (opening == lock ? GENERIC_READ : 0);
  if (opening == read) access = GENERIC_READ;
  // Without the right to write elsewhere, each write goes to the end, whoever else appends.
  if (opening == append || opening == stream) access = FILE_GENERIC_WRITE & ~FILE_WRITE_DATA;
  DWORD disposition = OPEN_ALWAYS;
  if (opening == read) disposition = OPEN_EXISTING;
  if (opening == create) disposition = CREATE_ALWAYS;
  if (opening == exclusive) disposition = CREATE_NEW;

  OwnedHandle file = owned(nullptr);
  const DWORD error = patiently(2s, [&] {
    file = owned(CreateFileW(path.c_str(), access | FILE_READ_ATTRIBUTES, shareAll, nullptr, disposition,
                             FILE_ATTRIBUTE_NORMAL, nullptr));
    return file != nullptr;
  });
  if (error != 0) fail(error);
  if (opening != stream && GetFileType(file.get()) != FILE_TYPE_DISK) {
    throw std::system_error(make_error_code(std::errc::not_supported));
  }
  return std::bit_cast<Handle>(file.release());
}

void native::close(Handle file) noexcept { CloseHandle(raw(file)); }

u64 native::size(Handle file) {
  LARGE_INTEGER size = {};
  require(GetFileSizeEx(raw(file), &size));
  return size.QuadPart;
}

size_t native::read(Handle file, std::span<u8> bytes) {
  DWORD count = 0;
  require(ReadFile(raw(file), bytes.data(), partOf(bytes.size()), &count, nullptr));
  return count;
}

size_t native::write(Handle file, Bytes bytes) {
  DWORD count = 0;
  if (GetFileType(raw(file)) != FILE_TYPE_CHAR || !isConsole(raw(file))) {
    require(WriteFile(raw(file), bytes.data(), partOf(bytes.size()), &count, nullptr));
    return count;
  }
  const std::wstring text = widened(asText(bytes));
  for (size_t done = 0; done < text.size(); done += count) {
    require(WriteConsoleW(raw(file), &text[done], partOf(text.size() - done), &count, nullptr));
  }
  return bytes.size();
}

void native::truncate(Handle file, u64 size) {
  const OwnedHandle writable = owned(ReOpenFile(raw(file), GENERIC_WRITE, shareAll, 0));
  FILE_END_OF_FILE_INFO end = {};
  end.EndOfFile.QuadPart = static_cast<i64>(size);
  require(writable && SetFileInformationByHandle(writable.get(), FileEndOfFileInfo, &end, sizeof end));
  require(SetFilePointerEx(raw(file), end.EndOfFile, nullptr, FILE_BEGIN));
}

void native::sync(Handle file) { require(FlushFileBuffers(raw(file))); }

// Locks here also bar reading, so this takes one byte far past the end.
bool native::tryLock(Handle file) {
  OVERLAPPED place = {};
  place.OffsetHigh = 1 << 30;
  if (LockFileEx(raw(file), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place))
    return true;
  require(GetLastError() == ERROR_LOCK_VIOLATION);
  return false;
}

bool native::hasName(Handle file, const fs::path& path) {
  const OwnedHandle named = openExisting(path, FILE_READ_ATTRIBUTES);
  return named && isSameFile(named.get(), raw(file));
}

void native::copyOwnerAndMode(const fs::path& model, Handle file) {
  for (const auto& [part, right] : {std::pair(OWNER_SECURITY_INFORMATION, WRITE_OWNER),
                                    std::pair(DACL_SECURITY_INFORMATION, WRITE_DAC)}) {
    std::vector<u8> descriptor(1 << 16);
    DWORD size = 0;
    if (!GetFileSecurityW(model.c_str(), part, descriptor.data(), partOf(descriptor.size()), &size)) return;
    const OwnedHandle entitled = owned(ReOpenFile(raw(file), right, shareAll, 0));
    if (entitled) SetKernelObjectSecurity(entitled.get(), part, descriptor.data());
  }
}

// NTFS does this; a file system that refuses has nothing to sync, or leaves it to its server.
void native::syncFolder(const fs::path& folder) {
  if (const OwnedHandle handle = openExisting(folder, GENERIC_WRITE)) FlushFileBuffers(handle.get());
}

void native::rename(const fs::path& from, const fs::path& to) {
  const auto replace = [&] {
    return renameOverOpenFile(from, to) || move(from, to, MOVEFILE_REPLACE_EXISTING);
  };
  DWORD error = patiently(1s, replace);
  // Other file systems let a file that stays open at least step aside.
  const fs::path aside = fs::path(to) += ".replaced";
  if (mayPass(error) && !hasAttribute(to, FILE_ATTRIBUTE_DIRECTORY) &&
      move(to, aside, MOVEFILE_REPLACE_EXISTING)) {
    if (move(from, to, 0)) {
      SetFileAttributesW(aside.c_str(), FILE_ATTRIBUTE_NORMAL);
      DeleteFileW(aside.c_str());
      return;
    }
    move(aside, to, 0);
  }
  if (mayPass(error)) error = patiently(4s, replace);
  if (error != 0) fail(error);
}

// A program that appends has the file open for a moment, which makes a try fail. Its line must be read before
// the next.
void native::renameOverOwnFile(const fs::path& from, const fs::path& to, Handle& file,
                               std::vector<u8>& rest) {
  const auto replace = [&] {
    if (renameOverOpenFile(from, to)) return true;
    if (mayPass(GetLastError())) return false;
    std::array<u8, 4096> piece = {};
    while (const size_t count = read(file, piece))
      rest.insert(rest.end(), piece.data(), piece.data() + count);
    LARGE_INTEGER place = {};
    require(SetFilePointerEx(raw(file), {}, &place, FILE_CURRENT));
    close(std::exchange(file, noHandle));
    if (move(from, to, MOVEFILE_REPLACE_EXISTING)) return true;
    const DWORD error = GetLastError();
    file = open(to, File::Opening::read);
    require(SetFilePointerEx(raw(file), place, nullptr, FILE_BEGIN));
    SetLastError(error);
    return false;
  };
  if (patiently(1s, replace) != 0) native::rename(from, to);
}

void native::remove(const fs::path& path) {
  if (hasAttribute(path, FILE_ATTRIBUTE_READONLY)) SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  const bool isFolder = hasAttribute(path, FILE_ATTRIBUTE_DIRECTORY);
  const DWORD error =
      patiently(2s, [&] { return isFolder ? RemoveDirectoryW(path.c_str()) != 0 : removeFile(path); });
  if (error != 0 && error != ERROR_FILE_NOT_FOUND && error != ERROR_PATH_NOT_FOUND) fail(error);
}

// The end of the whole chain, which here must exist.
fs::path native::readLink(const fs::path& link) {
  const OwnedHandle target = openExisting(link, FILE_READ_ATTRIBUTES);
  require(target != nullptr);
  std::wstring name(1 << 15, 0);
  name.resize(GetFinalPathNameByHandleW(target.get(), name.data(), partOf(name.size()), 0));
  require(!name.empty());
  // MinGW's paths do not know the prefixes "\\?\" and "\\?\UNC\".
  return name.starts_with(LR"(\\?\UNC\)") ? L'\\' + name.substr(7) : name.substr(4);
}

native::Handle native::standardOutput() { return std::bit_cast<Handle>(GetStdHandle(STD_OUTPUT_HANDLE)); }

native::Handle native::standardError() { return std::bit_cast<Handle>(GetStdHandle(STD_ERROR_HANDLE)); }

bool native::isRegularFile(Handle file) { return GetFileType(raw(file)) == FILE_TYPE_DISK; }

bool native::isSameStream(Handle first, Handle second) {
  return first == second || (isConsole(raw(first)) && isConsole(raw(second)));
}

// A pipe's size is fixed when it is made.
void native::widenPipe(Handle, size_t) {}

// Other reparse points, such as OneDrive's, are ordinary files to us.
bool isLink(const fs::path& path) {
  if (!hasAttribute(path, FILE_ATTRIBUTE_REPARSE_POINT)) return false;
  const OwnedHandle file = openExisting(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO info = {};
  return file && GetFileInformationByHandleEx(file.get(), FileAttributeTagInfo, &info, sizeof info) &&
         IsReparseTagNameSurrogate(info.ReparseTag);
}

// A parent can pass the number of a handle that it has not passed on.
void reserveStandardStreams() {
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (GetFileType(GetStdHandle(stream)) == FILE_TYPE_UNKNOWN) SetStdHandle(stream, nullptr);
  }
}

// What main() is given has lost all letters outside the user's code page.
std::vector<std::string> programArguments(int, const char* const*) {
  int count = 0;
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> words(CommandLineToArgvW(GetCommandLineW(), &count),
                                                              LocalFree);
  std::vector<std::string> arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(narrowed(words.get()[index]));
  return arguments;
}

void catchStopSignals(std::stop_source source) {
  stopSource = new std::stop_source(std::move(source));
  SetConsoleCtrlHandler(onConsoleEvent, TRUE);
  std::thread(watchSession).detach();
}

void sleepFor(std::chrono::duration<double> time) {
  constexpr DWORD highResolution = 2;  // since Windows 10 of 2018
  const OwnedHandle timer = owned(CreateWaitableTimerExW(nullptr, nullptr, highResolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due = {};
  // Negative for a time from now, in steps of 100 ns.
  due.QuadPart = -std::max<i64>(1, static_cast<i64>(time.count() * 1e7));
  if (timer && SetWaitableTimer(timer.get(), &due, 0, nullptr, nullptr, FALSE)) {
    WaitForSingleObject(timer.get(), INFINITE);
  } else {
    Sleep(static_cast<DWORD>(divideUp<i64>(-due.QuadPart, 10'000)));
  }
}

bool outputIsTerminal() {
  static const bool understandsCodes = [] {
    const HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(output, &mode) &&
           SetConsoleMode(output, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }();
  return understandsCodes;
}

std::string localTimestamp() { return timestampBy(GetLocalTime); }

std::string utcTimestamp() { return timestampBy(GetSystemTime); }

std::string hostName() {
  std::array<wchar_t, 256> name = {};
  DWORD size = name.size() - 1;
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return narrowed(name.data());
}

std::string bootId() { return "unknown"; }

u32 processId() { return GetCurrentProcessId(); }

bool processIsAlive(u32 id) {
  const OwnedHandle process = owned(OpenProcess(SYNCHRONIZE, FALSE, id));
  return process ? WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT
                 : GetLastError() == ERROR_ACCESS_DENIED;
}

std::optional<fs::path> userCacheFolder() {
  for (const wchar_t* name : {L"XDG_CACHE_HOME", L"LOCALAPPDATA"}) {
    const wchar_t* value = _wgetenv(name);
    if (value != nullptr && fs::path(value).is_absolute()) return value;
  }
  return std::nullopt;
}

}  // namespace gpuowl
