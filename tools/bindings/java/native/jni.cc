// The native methods of org.epochal.Native, which states their contracts. They only carry bytes to
// and from the C API. Java checks the arguments, and keeps a handle from being freed during a call.
#include <jni.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "epochal/epochal.h"

namespace {

// Set once, when the library is loaded.
struct {
  JavaVM* vm;
  jclass native;
  jmethodID on_event;
  jclass reply;
  jmethodID new_reply;
} java;

using Result = std::unique_ptr<epochal_result, decltype(&epochal_result_free)>;

Result NewResult() { return {epochal_result_new(), epochal_result_free}; }

template <typename T>
T* PointerOf(jlong number) {
  return reinterpret_cast<T*>(number);  // NOLINT(performance-no-int-to-ptr): Java has no pointers.
}

// The contents of a byte[] that ends with a NUL. Null if the array is, or if memory has run out.
class Text {
 public:
  Text(JNIEnv* env, jbyteArray array) : env_(env), array_(array) {
    if (array != nullptr && env->ExceptionCheck() == JNI_FALSE)
      bytes_ = env->GetByteArrayElements(array, nullptr);
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (bytes_ != nullptr) env_->ReleaseByteArrayElements(array_, bytes_, JNI_ABORT);
  }

  const char* get() const { return reinterpret_cast<const char*>(bytes_); }

 private:
  JNIEnv* const env_;
  const jbyteArray array_;
  jbyte* bytes_ = nullptr;
};

// Null if an exception is pending, or is now.
jbyteArray ToArray(JNIEnv* env, const void* bytes, size_t size) {
  if (env->ExceptionCheck() == JNI_TRUE) return nullptr;
  const auto length = static_cast<jsize>(size);  // The protocol's answers are far below 2 GiB.
  jbyteArray array = env->NewByteArray(length);
  if (array != nullptr) env->SetByteArrayRegion(array, 0, length, static_cast<const jbyte*>(bytes));
  return array;
}

// Runs `call`, which fills a result and perhaps a handle. Each call has a result of its own, since
// a callback may make another call on the same thread. Returns null if memory has run out.
template <typename Call>
jobject Answer(JNIEnv* env, const Call& call) {
  const Result result = NewResult();
  if (result == nullptr || env->ExceptionCheck() == JNI_TRUE) return nullptr;
  epochal_handle* handle = nullptr;
  call(&handle, result.get());
  jbyteArray json = ToArray(env, result->json, result->json_size);
  jbyteArray packed = ToArray(env, result->packed, result->packed_size);
  jbyteArray changes = ToArray(env, result->changes, result->changes_size);
  jobject reply = changes == nullptr
                      ? nullptr
                      : env->NewObject(java.reply, java.new_reply, reinterpret_cast<jlong>(handle),
                                       json, packed, changes);
  if (reply == nullptr) epochal_free(handle);
  return reply;
}

// Returns whether the event was handled.
bool Deliver(JNIEnv* env, jlong store, const char* event, epochal_reply* reply) {
  if (env->PushLocalFrame(2) != JNI_OK) return false;
  jbyteArray json = ToArray(env, event, std::strlen(event));
  jobject answer = json == nullptr
                       ? nullptr
                       : env->CallStaticObjectMethod(java.native, java.on_event, store, json);
  bool handled = false;
  {
    const Text text(env, static_cast<jbyteArray>(answer));
    handled = text.get() != nullptr && epochal_reply_set(reply, text.get()) == EPOCHAL_OK;
  }
  env->PopLocalFrame(nullptr);
  return handled;
}

// A thread of the library is a Java thread only for the event, and a daemon, so that it never keeps
// the JVM alive.
int OnEvent(void* context, const char* event, epochal_reply* reply) {
  void* attached = nullptr;
  const bool guest = java.vm->GetEnv(&attached, JNI_VERSION_10) == JNI_EDETACHED;
  char name[] = "epochal";
  JavaVMAttachArgs thread{JNI_VERSION_10, name, nullptr};
  if (guest) java.vm->AttachCurrentThreadAsDaemon(&attached, &thread);
  if (attached == nullptr) return 1;
  auto* const env = static_cast<JNIEnv*>(attached);
  const bool handled = Deliver(env, reinterpret_cast<jlong>(context), event, reply);
  env->ExceptionClear();
  if (guest) java.vm->DetachCurrentThread();
  return handled ? 0 : 1;
}

jclass KeepClass(JNIEnv* env, const char* name) {
  jclass found = env->FindClass(name);
  return found == nullptr ? nullptr : static_cast<jclass>(env->NewGlobalRef(found));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI fixes these names.
extern "C" {

JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  java.vm = vm;
  java.native = KeepClass(env, "org/epochal/Native");
  if (java.native == nullptr) return JNI_ERR;
  java.on_event = env->GetStaticMethodID(java.native, "onEvent", "(J[B)[B");
  if (java.on_event == nullptr) return JNI_ERR;
  java.reply = KeepClass(env, "org/epochal/Reply");
  if (java.reply == nullptr) return JNI_ERR;
  java.new_reply = env->GetMethodID(java.reply, "<init>", "(J[B[B[B)V");
  return java.new_reply == nullptr ? JNI_ERR : JNI_VERSION_10;
}

JNIEXPORT jobject Java_org_epochal_Native_open(JNIEnv* env, jclass /*self*/, jbyteArray path,
                                               jbyteArray options, jlong events) {
  const Text where(env, path);
  const Text how(env, options);
  return Answer(env, [&](epochal_handle** store, epochal_result* result) {
    epochal_open(where.get(), how.get(), OnEvent, PointerOf<void>(events), store, result);
  });
}

JNIEXPORT jobject Java_org_epochal_Native_call(JNIEnv* env, jclass /*self*/, jlong handle,
                                               jbyteArray request, jobject input, jint size) {
  const void* const bytes = input == nullptr ? nullptr : env->GetDirectBufferAddress(input);
  const Text text(env, request);
  return Answer(env, [&](epochal_handle** /*taken*/, epochal_result* result) {
    epochal_call_packed(PointerOf<epochal_handle>(handle), text.get(), bytes, size, result);
  });
}

JNIEXPORT jobject Java_org_epochal_Native_take(JNIEnv* env, jclass /*self*/, jlong handle,
                                               jbyteArray request) {
  const Text text(env, request);
  return Answer(env, [&](epochal_handle** taken, epochal_result* result) {
    epochal_take(PointerOf<epochal_handle>(handle), text.get(), taken, result);
  });
}

JNIEXPORT jlong Java_org_epochal_Native_address(JNIEnv* env, jclass /*self*/, jobject buffer) {
  return reinterpret_cast<jlong>(env->GetDirectBufferAddress(buffer));
}

JNIEXPORT jlong Java_org_epochal_Native_row(JNIEnv* /*env*/, jclass /*self*/, jlong handle,
                                            jlong address, jint capacity, jint size,
                                            jlong end_offset) {
  thread_local Result result(nullptr, epochal_result_free);
  if (result == nullptr) result = NewResult();
  if (result == nullptr) return -1;
  auto* const rows = PointerOf<epochal_handle>(handle);
  auto* const buffer = PointerOf<char>(address);
  const int code = end_offset < 0 ? epochal_row_find(rows, buffer, size, result.get())
                                  : epochal_row_add(rows, buffer, size, end_offset, result.get());
  const bool ok = code == EPOCHAL_OK;
  const size_t copied = std::min<size_t>(ok ? result->packed_size : result->json_size, capacity);
  std::memcpy(buffer, ok ? result->packed : result->json, copied);
  return ok ? static_cast<jlong>(result->index) : -1 - static_cast<jlong>(copied);
}

JNIEXPORT void Java_org_epochal_Native_free(JNIEnv* /*env*/, jclass /*self*/, jlong handle) {
  epochal_free(PointerOf<epochal_handle>(handle));
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
