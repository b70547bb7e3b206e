// The analyzer's statistics in plain C on FFTW, as a peer for benchmarks/fftw.py: window, FFT, max,
// min, summed power and a histogram of 128 rows over 120 dB. It has no frames and no persistence,
// and does not look for bad samples. Each thread keeps statistics of its own, joined when read.
#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Rows wait for this many spectra, so that counting can go through them a few bins at a time.
enum { LEVELS = 128, WAITING = 64, BINS_AT_ONCE = 32 };

typedef struct {
    float *windowed, *spectrum, *highest, *lowest, *sum;
    uint8_t *rows;
    uint32_t *counts; // [bin][row]
} Worker;

typedef struct {
    int size, threads;
    float *window; // Each tap twice.
    fftwf_plan plan;
    Worker *workers;
} Peer;

static float *filled(int count, float value)
{
    float *values = fftwf_alloc_real(count);
    for (int i = 0; i < count; i++)
        values[i] = value;
    return values;
}

Peer *peer_new(int size, const float *taps)
{
    Peer *peer = malloc(sizeof *peer);
    *peer = (Peer){size, omp_get_max_threads(), filled(2 * size, 0)};
    for (int i = 0; i < 2 * size; i++)
        peer->window[i] = taps[i / 2];
    peer->workers = calloc(peer->threads, sizeof(Worker));
    for (int thread = 0; thread < peer->threads; thread++)
        peer->workers[thread] = (Worker){
            filled(2 * size, 0), filled(2 * size, 0), filled(size, 0), filled(size, 1e30f),
            filled(size, 0),     calloc(WAITING, size), calloc((size_t)LEVELS * size, 4)};
    fftwf_set_timelimit(2);
    peer->plan = fftwf_plan_dft_1d(size, (fftwf_complex *)peer->workers->windowed,
                                   (fftwf_complex *)peer->workers->spectrum, FFTW_FORWARD,
                                   FFTW_PATIENT);
    return peer;
}

// With the same short logarithm as our CPU kernel, so that the loop around it is vectorised.
static inline int row_of(float power)
{
    const float rows_per_octave = 3.0103f * LEVELS / 120;
    int32_t bits;
    memcpy(&bits, &power, sizeof bits);
    const float m = (bits & 0x7fffff) * 0x1p-23f;
    const float rest = m * (0.43872573f + m * (-0.67778393f + m * (0.32118886f - m * 0.08213066f)));
    const float row = (bits * 0x1p-23f - 127 + rest) * rows_per_octave + LEVELS;
    return (int)fminf(fmaxf(row, 0), LEVELS - 1);
}

static void reduce(int size, const float *restrict spectrum, float *restrict highest,
                   float *restrict lowest, float *restrict sum, uint8_t *restrict rows)
{
    for (int bin = 0; bin < size; bin++) {
        const float re = spectrum[2 * bin], im = spectrum[2 * bin + 1], power = re * re + im * im;
        highest[bin] = fmaxf(highest[bin], power);
        lowest[bin] = fminf(lowest[bin], power);
        sum[bin] += power;
        rows[bin] = row_of(power);
    }
}

static void count(size_t size, int spectra, const uint8_t *restrict rows, uint32_t *restrict counts)
{
    for (size_t first = 0; first < size; first += BINS_AT_ONCE)
        for (int spectrum = 0; spectrum < spectra; spectrum++)
#pragma GCC unroll 32
            for (size_t i = 0; i < BINS_AT_ONCE; i++)
                (counts + first * LEVELS)[i * LEVELS + rows[spectrum * size + first + i]]++;
}

void peer_feed(const Peer *peer, const float *samples, int spectra)
{
    const int size = peer->size;
#pragma omp parallel num_threads(peer->threads)
    {
        const Worker mine = peer->workers[omp_get_thread_num()];
        int waiting = 0;
#pragma omp for nowait
        for (int spectrum = 0; spectrum < spectra; spectrum++) {
            const float *from = samples + 2 * (size_t)spectrum * size;
#pragma omp simd
            for (int i = 0; i < 2 * size; i++)
                mine.windowed[i] = from[i] * peer->window[i];
            fftwf_execute_dft(peer->plan, (fftwf_complex *)mine.windowed,
                              (fftwf_complex *)mine.spectrum);
            reduce(size, mine.spectrum, mine.highest, mine.lowest, mine.sum,
                   mine.rows + waiting * size);
            if (++waiting == WAITING) {
                count(size, waiting, mine.rows, mine.counts);
                waiting = 0;
            }
        }
        count(size, waiting, mine.rows, mine.counts);
    }
}

// `traces` gets the max, the min and the summed power, and `counts` the histogram as [row][bin].
void peer_read(const Peer *peer, double *traces, int64_t *counts)
{
    const int size = peer->size;
    for (int bin = 0; bin < size; bin++) {
        double highest = 0, lowest = 1e30, sum = 0;
        for (const Worker *each = peer->workers; each < peer->workers + peer->threads; each++) {
            highest = fmax(highest, each->highest[bin]);
            lowest = fmin(lowest, each->lowest[bin]);
            sum += each->sum[bin];
            for (int row = 0; row < LEVELS; row++)
                counts[(size_t)row * size + bin] += each->counts[(size_t)bin * LEVELS + row];
        }
        traces[bin] = highest;
        traces[size + bin] = lowest;
        traces[2 * size + bin] = sum;
    }
}
