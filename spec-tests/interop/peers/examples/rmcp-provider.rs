//! `rmcp-provider FILE MODE`: stateless JSON on bare hyper. It checks no token and writes no descriptor.

use hyper::{server::conn::http1, service::service_fn};
use rmcp::model::{ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, service::RequestContext};
use std::{convert::Infallible, sync::Arc};

#[derive(Clone)]
struct App(Arc<dyn Fn() -> String + Send + Sync>);

impl ServerHandler for App {
    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let entry = ResourceContents::text(self.0(), request.uri).with_mime_type("application/json");
        Ok(ReadResourceResult::new(vec![entry]).into())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args().collect();
    let text = std::fs::read_to_string(&args[1])?;
    let answer: peers::Answer = serde_json::from_str(&text)?;
    let app = App(match args[2].as_str() {
        "unchanged" => Arc::new(move || text.clone()),
        "changed" => Arc::new(move || serde_json::to_string(&answer).unwrap()),
        _ => Arc::new(move || serde_json::to_string(&answer.clone()).unwrap()),
    });
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service = StreamableHttpService::new(move || Ok(app.clone()), Arc::new(NeverSessionManager::default()), config);
    let service = Arc::new(service);

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{} none", listener.local_addr()?.port());
    // Accepting on a worker, not on the main thread, saves a hand-over for each connection.
    let accept = async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let service = service.clone();
            let handle = service_fn(move |request| {
                let service = service.clone();
                async move { Ok::<_, Infallible>(service.handle(request).await) }
            });
            tokio::spawn(http1::Builder::new().serve_connection(hyper_util::rt::TokioIo::new(stream), handle));
        }
    };
    Ok(tokio::spawn(accept).await?)
}
