// A SoapySDR module, "testradio", with what the Red Pitaya's lacks: a clock, overflows, steps of
// frequency and gain, and integers whose full scale is 2048. A carrier of -20 dBFS is at 100.3 MHz.
//   overflow=N   after N samples, 50000 are lost        fail=N   after N samples, the stream fails
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <random>
#include <thread>

using Clock = std::chrono::steady_clock;

class TestRadio : public SoapySDR::Device {
    double rate = 1e6, gain = 0, tuned = 100e6;
    std::atomic<double> wanted{100e6};
    std::atomic<long long> count{0}, retunes_at{0};
    long long overflow_at, fail_at;
    bool has_floats = true;
    std::string antenna = "A";
    Clock::time_point due;
    std::minstd_rand random;

    static long long number(const SoapySDR::Kwargs &given, const char *key)
    {
        return given.count(key) ? std::stoll(given.at(key)) : 1LL << 62;
    }

public:
    explicit TestRadio(const SoapySDR::Kwargs &given)
        : overflow_at(number(given, "overflow")), fail_at(number(given, "fail")) {}

    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }
    std::vector<std::string> listAntennas(int, size_t) const override { return {"A", "B"}; }
    void setAntenna(int, size_t, const std::string &name) override { antenna = name; }
    void setGain(int, size_t, double db) override { gain = 3 * std::round(db / 3); }
    double getGain(int, size_t) const override { return gain; }
    void setSampleRate(int, size_t, double asked) override { rate = 1e5 * std::round(asked / 1e5); }
    double getSampleRate(int, size_t) const override { return rate; }
    SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {{1e5, 4e6}}; }
    SoapySDR::RangeList getFrequencyRange(int, size_t) const override { return {{50e6, 103e6}}; }
    double getFrequency(int, size_t) const override { return wanted; }

    void setFrequency(int, size_t, double hz, const SoapySDR::Kwargs &) override
    {
        retunes_at = count + (long long)(0.05 * rate);
        wanted = 1e4 * std::round(hz / 1e4);
    }

    std::vector<std::string> getStreamFormats(int, size_t) const override
    {
        return {SOAPY_SDR_CS16, SOAPY_SDR_CF32};
    }

    SoapySDR::Stream *setupStream(int, const std::string &format, const std::vector<size_t> &,
                                  const SoapySDR::Kwargs &) override
    {
        has_floats = format == SOAPY_SDR_CF32;
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }

    int activateStream(SoapySDR::Stream *, int, long long, size_t) override { return 0; }
    int deactivateStream(SoapySDR::Stream *, int, long long) override { return 0; }

    int readStream(SoapySDR::Stream *, void *const *buffers, size_t most, int &flags,
                   long long &time_ns, long) override
    {
        if (count >= fail_at)
            return SOAPY_SDR_STREAM_ERROR;
        if (count >= overflow_at) {
            overflow_at = 1LL << 62;
            count += 50000;
            return SOAPY_SDR_OVERFLOW;
        }
        const size_t size = std::min<size_t>(most, 3001);
        due = std::max(due, Clock::now() - std::chrono::milliseconds(20));
        std::this_thread::sleep_until(due += std::chrono::nanoseconds((long long)(1e9 * size / rate)));
        flags = SOAPY_SDR_HAS_TIME;
        time_ns = std::llround(1e9 * count / rate);
        std::normal_distribution<double> noise(0, 0.003);
        const double scale = std::pow(10, gain / 20) * (antenna == "A" ? 1 : 0.1);
        for (size_t n = 0; n < size; n++, count++) {
            tuned = count >= retunes_at ? wanted.load() : tuned;
            const double share = (100.3e6 - tuned) / rate;
            const auto carrier = std::polar(std::abs(share) < 0.5 ? 0.1 : 0, 2 * M_PI * share * count);
            const auto value = scale * (carrier + std::complex(noise(random), noise(random))) + 0.02;
            if (has_floats)
                static_cast<std::complex<float> *>(buffers[0])[n] = value;
            else
                static_cast<std::complex<short> *>(buffers[0])[n] = {short(2048 * value.real()),
                                                                     short(2048 * value.imag())};
        }
        return size;
    }
};

static SoapySDR::Registry registry(
    "testradio", [](const SoapySDR::Kwargs &given) { return SoapySDR::KwargsList{given}; },
    [](const SoapySDR::Kwargs &given) -> SoapySDR::Device * { return new TestRadio(given); },
    SOAPY_SDR_ABI_VERSION);
