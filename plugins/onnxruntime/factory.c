/* The plugin's two entry points, and the factory that offers prim for the CPU. */
#include "provider.h"

#include <prim/version.h>

#define EXPORT __attribute__((visibility("default")))

static const char *get_name(const OrtEpFactory *factory) {
    (void)factory;
    return PROVIDER_NAME;
}

static const char *get_vendor(const OrtEpFactory *factory) {
    (void)factory;
    return "prim";
}

static uint32_t get_vendor_id(const OrtEpFactory *factory) {
    (void)factory;
    return 0;
}

static const char *get_version(const OrtEpFactory *factory) {
    (void)factory;
    return prim_get_version_string();
}

static OrtStatus *get_supported_devices(OrtEpFactory *factory,
                                        const OrtHardwareDevice *const *devices,
                                        size_t device_count, OrtEpDevice **offers, size_t capacity,
                                        size_t *offered_count) {
    *offered_count = 0;
    for (size_t i = 0; i < device_count && capacity && !*offered_count; i++) {
        if (ort->HardwareDevice_Type(devices[i]) != OrtHardwareDeviceType_CPU) continue;
        TRY(ort_ep->CreateEpDevice(factory, devices[i], nullptr, nullptr, offers));
        *offered_count = 1;
    }
    return nullptr;
}

static OrtStatus *create_provider(OrtEpFactory *factory, const OrtHardwareDevice *const *devices,
                                  const OrtKeyValuePairs *const *metadata, size_t device_count,
                                  const OrtSessionOptions *options, const OrtLogger *logger,
                                  OrtEp **provider) {
    (void)factory, (void)devices, (void)metadata, (void)device_count;
    return provider_create(options, logger, provider);
}

static void release_provider(OrtEpFactory *factory, OrtEp *provider) {
    (void)factory;
    provider_destroy(provider);
}

/* Tensors lie in ONNX Runtime's own CPU memory: there is no allocator, copy or stream to offer. */

static OrtStatus *create_allocator(OrtEpFactory *factory, const OrtMemoryInfo *memory,
                                   const OrtKeyValuePairs *options, OrtAllocator **allocator) {
    (void)factory, (void)memory, (void)options;
    *allocator = nullptr;
    return nullptr;
}

static OrtStatus *create_data_transfer(OrtEpFactory *factory, OrtDataTransferImpl **transfer) {
    (void)factory;
    *transfer = nullptr;
    return nullptr;
}

static bool is_stream_aware(const OrtEpFactory *factory) {
    (void)factory;
    return false;
}

EXPORT OrtStatus *CreateEpFactories(const char *registered_name, const OrtApiBase *base,
                                    const OrtLogger *logger, OrtEpFactory **factories,
                                    size_t capacity, size_t *factory_count) {
    (void)registered_name, (void)logger;
    ort = base->GetApi(ORT_API_VERSION);
    if (!ort) {
        ort = base->GetApi(1);
        return report_invalid("prim's plugin needs ONNX Runtime 1.%d or later, not %s",
                              ORT_API_VERSION, base->GetVersionString());
    }
    ort_ep = ort->GetEpApi();
    if (!capacity) return report_invalid("max_factories is 0");
    OrtEpFactory *factory = malloc(sizeof *factory);
    if (!factory) return report_out_of_memory();
    *factory = (OrtEpFactory){
        .ort_version_supported = ORT_API_VERSION,
        .GetName = get_name,
        .GetVendor = get_vendor,
        .GetVendorId = get_vendor_id,
        .GetVersion = get_version,
        .GetSupportedDevices = get_supported_devices,
        .CreateEp = create_provider,
        .ReleaseEp = release_provider,
        .CreateAllocator = create_allocator,
        .CreateDataTransfer = create_data_transfer,
        .IsStreamAware = is_stream_aware,
    };
    factories[0] = factory;
    *factory_count = 1;
    return nullptr;
}

EXPORT OrtStatus *ReleaseEpFactory(OrtEpFactory *factory) {
    free(factory);
    return nullptr;
}
