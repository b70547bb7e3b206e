<%!
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.results import style
%>\
<%def name="row(tag, *cells)">\
<tr>\
% for cell in cells:
<${tag}>${printable(cell)}</${tag}>\
% endfor
</tr>\
</%def>\
<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Spectrum survey</title>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { background: ${style.BACKGROUND}; color: ${style.TEXT}; font: 15px/1.5 system-ui, sans-serif;
       max-width: 1200px; margin: 2em auto; padding: 0 1em }
img { width: 100% } a { color: ${style.ACCENT} } h2 { margin-top: 2em }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th { color: ${style.FAINT}; font-weight: normal }
th, td { text-align: left; padding: .3em 1em .3em 0; border-bottom: 1px solid ${style.GRID};
         overflow-wrap: anywhere }
.alarm { color: ${style.ALARM} }
</style>
<h1>Spectrum survey</h1>
<p>Recordings: ${recordings}. Tunings: ${len(tunings)}.
% if unreadable:
<a class="alarm" href="#files">Unreadable: ${unreadable}.</a>
% endif
% if tunings:
<img alt="Panorama" src="data:image/png;base64,${picture("panorama")}">
<table>
${row("th", "Tuning", "Files", "Signal time", "Spectra", "Noise", "Occupied above", "Mean occupancy")}
  % for tuning in tunings:
<% snapshot, group, unit = tuning.snapshot, tuning.group, tuning.snapshot.settings.unit %>\
${row(
    "td",
    tuning.title,
    len({piece.file for piece in group.pieces}),
    f"{group.spectra / snapshot.settings.spectrum_rate:,.2f} s" if group.samp_rate else "unknown",
    f"{snapshot.spectra:,}",
    f"{snapshot.noise_floor():.1f} {unit}",
    f"the floor + {over_noise_db} dB" if threshold_db is None else f"{threshold_db:.1f} {unit}",
    f"{tuning.occupancy.mean():.2%}",
)}
  % endfor
</table>
% endif
% for tuning in tunings:
<h2>${tuning.title}</h2>
<img alt="${tuning.title}" src="data:image/png;base64,${picture(tuning.group.name)}">
  % if tuning.signals:
<table>
${row("th", "Frequency", "Width", "Peak", "Mean power", "SNR", "Occupancy", "Strongest in")}
    % for signal in tuning.signals[:10]:
<% hz = signal["freq_hz"] %>\
${row(
    "td",
    engineering(round(hz, tuning.snapshot.settings.axis.decimals), "Hz", 14) if tuning.group.samp_rate else f"{hz:.5f}",
    engineering(signal["bandwidth_hz"], "Hz", 3) if tuning.group.samp_rate else f"{signal['bandwidth_hz']:.5f}",
    f"{signal['db']:.1f} {tuning.snapshot.settings.unit}",
    f"{signal['power_db']:.1f} {tuning.snapshot.settings.power_unit}",
    f"{signal['snr_db']:.1f} dB",
    f"{signal['occupancy']:.2%}",
    signal["file"],
)}
    % endfor
</table>
  % else:
<p>No signal stands clear of the noise.
  % endif
% endfor
<h2 id="files">Files</h2>
<table>
${row("th", "File", "Status", "Note")}
% for file in files:
${row("td", *file)}
% endfor
</table>
